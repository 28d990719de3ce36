//! `hookpoint.toml`.

use crate::support::*;

/// Loads a plugin with this file into version 15.1.0 of a host, and returns its version or its first fault.
fn load(folders: &Folders, text: &str) -> Result<Option<String>, String> {
    folders.write("user/plugins/a/hookpoint.toml", text);
    folders.write_printing(&format!("user/plugins/a/{START}/_10_a"), "{}");
    let plugins = folders.builder().version("15.1.0").load().unwrap();
    match faults(&plugins).first() {
        Some(fault) => Err(fault.replace("plugin `a`: hookpoint.toml", "")),
        None => Ok(plugins.list()[0].version().map(str::to_owned)),
    }
}

#[test]
fn a_plugin_for_another_host_names_both_versions_and_does_not_run() {
    let folders = Folders::new();
    folders.write("user/plugins/a/register_callbacks.py", "print('ran')");
    let fault = load(&folders, "host = '>=13, <15'").unwrap_err();
    assert_eq!(fault, ": it needs version `>=13, <15` of its host, and this is version 15.1.0");
    assert_eq!(folders.notices(), [""; 0]);

    let error = folders.default_builder().load().unwrap_err().to_string();
    assert!(error.ends_with("and this program states no version"), "{error}");
    folders.default_builder().version("14.0.0-rc.1").load().map(drop).unwrap();
    assert!(folders.builder().version("15").load().unwrap_err().to_string().starts_with("`15` is not a version"));
}

#[test]
fn the_file_is_read_as_people_save_it() {
    let folders = Folders::new();
    for text in [
        "description = 'Rounds prices'\nversion = '2.0'\nhost = '15'\n",
        "\u{feff}\r\n# Ours\r\nVersion = \"2.0\"\r\n\r\n  HOST = ' ^15.1 '",
        "format = 1\nversion = '2.0'\nlicense = 'MIT'\n[links]\nhome = 'here'",
    ] {
        assert_eq!(load(&folders, text), Ok(Some("2.0".to_owned())), "{text}");
    }
    assert_eq!(load(&folders, ""), Ok(None));
}

#[test]
fn a_requirement_is_never_passed_over() {
    let folders = Folders::new();
    for (text, expected) in [
        ("hosts = '14'", ": there is no key `hosts`; the nearest is `host`"),
        ("host_version = '14'", ": there is no key `host_version`; the nearest is `host`"),
        ("host-version = '14'", ": there is no key `host-version`; the nearest is `host`"),
        ("[plugin]\nhost = '14'", ": `host` belongs at the top of the file, not under `[plugin]`"),
        ("host = 14", ": `host` is a text, so put it in quotes"),
        ("host = 'v14'", ": `host` is a requirement such as"),
        ("host = '15'\nHost = '14'", ": it has `host` twice"),
        ("\nhost = >=14", ":2: "),
        ("format = 2", ": this program reads only `format = 1`"),
        (&"#".repeat(70_000), ": it is larger than 64 KiB"),
        (&format!("a = {}", "[".repeat(60_000)), ":1: "),
    ] {
        let fault = load(&folders, text).unwrap_err();
        assert!(fault.starts_with(expected), "{fault}");
    }
}
