//! The trust gate.

use std::collections::BTreeSet;
use std::fs;

use hookpoint::plugins::Status::{Changed, Loaded, Untrusted};

use crate::support::*;

const FILE: &str = "project/plugins/a/_functions/shop/order/start/_60_add.py";

/// Leaves a marker as soon as it is loaded.
fn marking(folders: &Folders) -> String {
    format!("open({:?}, 'w')\n{}", folders.path("marker"), appending("edited"))
}

#[test]
fn an_edit_during_the_prompt_never_runs() {
    let folders = Folders::new();
    folders.write(FILE, &appending("shown"));
    let plugins = folders.load();
    let review = plugins.review("a").unwrap();
    folders.write(FILE, &marking(&folders));
    plugins.trust(&review).unwrap();

    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Changed], "linked".into()));
    assert!(!folders.path("marker").exists());
}

#[test]
fn an_edit_after_the_check_never_runs_not_even_after_a_restart() {
    let folders = Folders::new();
    folders.write(FILE, &python("", "if 'die' in items: os._exit(1)\n    import late; items.append(late.NAME)"));
    folders.write("project/plugins/a/late.py", "NAME = 'trusted'");
    folders.write_script(&format!("project/plugins/a/{END}/_10_run"), ["", ""]);
    let plugins = folders.load();
    trust(&plugins, "a");

    folders.write(FILE, &marking(&folders));
    folders.write("project/plugins/a/late.py", &marking(&folders));
    folders.write_script(&format!("project/plugins/a/{END}/_10_run"), ["exit 1", "exit 1"]);
    assert_eq!(ordered().unwrap(), "linked trusted");
    order(vec!["die".into()], "ann").unwrap_err();
    assert_eq!(ordered().unwrap(), "linked trusted");

    plugins.reload().unwrap();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Changed], "linked".into()));
    assert!(!folders.path("marker").exists());
}

#[test]
fn what_is_not_hashed_is_not_there_to_import() {
    let folders = Folders::new();
    folders.write(FILE, &python("", "items.extend(sorted(os.listdir(__file__.split('_functions')[0])))"));
    trust(&folders.load(), "a");
    folders.write("project/plugins/a/.state/evil.py", "");
    folders.write("project/plugins/a/__pycache__/evil.pyc", "");

    let plugins = folders.load();
    assert_eq!((statuses(&plugins), ordered().unwrap()), (vec![Loaded], "linked _functions".into()));
}

#[test]
fn a_rename_a_run_bit_and_one_file_that_imitates_two_change_the_digest() {
    let folders = Folders::new();
    let imitation = "#!\x01\0\0\0\0\0\0\0\x01b\0\0\0\0\0\0\0\x01y";
    let variants: [&[(&str, &str)]; 5] = [
        &[("a", "#!"), ("b", "y")],
        &[("a", "#!"), ("c", "y")],
        &[("a", "#!by")],
        &[("a", imitation)],
        &[("a", "#!"), ("b", "y")],
    ];
    for (plugin, files) in variants.iter().enumerate() {
        files.iter().for_each(|(name, text)| folders.write(&format!("project/plugins/{plugin}/{name}"), text));
    }
    #[cfg(unix)]
    fs::set_permissions(folders.path("project/plugins/4/a"), std::os::unix::fs::PermissionsExt::from_mode(0o644))
        .unwrap();

    let listed = folders.load().list();
    // Windows has no run bit to clear.
    let distinct = if cfg!(windows) { 4 } else { 5 };
    assert_eq!(BTreeSet::from_iter(listed.iter().map(|plugin| plugin.digest().unwrap())).len(), distinct);
    // Stored digests must go on matching. This one was worked out with Python's hashlib.
    assert_eq!(listed[0].digest().unwrap(), "9a66a21e4ea75c2fc99d86c44932d0de75468ce642e65b7941cf83c8300ed252");
}

#[track_caller]
fn assert_refused<const N: usize>(folders: &Folders, causes: [(&str, &str); N]) {
    let plugins = folders.load();
    assert_eq!(statuses(&plugins), [Untrusted; N]);
    for (name, cause) in causes {
        let error = plugins.review(name).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn huge_folders_are_refused() {
    let folders = Folders::new();
    for name in ["huge", "many"] {
        folders.write(&format!("project/plugins/{name}/register_callbacks.py"), "");
    }
    fs::File::create(folders.path("project/plugins/huge/data")).unwrap().set_len(257 << 20).unwrap();
    (0..10_000).for_each(|number| drop(fs::File::create(folders.path(&format!("project/plugins/many/{number}")))));
    assert_refused(&folders, [("huge", "256 MiB"), ("many", "10,000 files")]);
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links or socket files")]
fn links_and_special_files_are_refused_by_name() {
    let folders = Folders::new();
    for name in ["link", "socket"] {
        folders.write(&format!("project/plugins/{name}/register_callbacks.py"), "");
    }
    symlink("register_callbacks.py", folders.path("project/plugins/link/helper.py")).unwrap();
    #[cfg(unix)]
    let _socket = std::os::unix::net::UnixListener::bind(folders.path("project/plugins/socket/s")).unwrap();
    symlink("link", folders.path("project/plugins/whole")).unwrap();
    let causes = [("link", "helper.py: a plugin"), ("socket", "/s: a plugin cannot"), ("whole", "symlinks")];
    assert_refused(&folders, causes);
}

#[test]
#[cfg_attr(windows, ignore = "Wine cannot make symbolic links")]
fn trust_given_through_a_link_is_found_and_revoked_through_the_real_path_and_holds_for_no_copy() {
    let folders = Folders::new();
    folders.write(FILE, &appending("a"));
    folders.write(&FILE.replace("project", "copy"), &appending("a"));
    symlink(folders.path("project"), folders.path("link")).unwrap();
    let load_from = |project| folders.builder().project_dir(folders.path(project)).load().unwrap();

    trust(&load_from("link"), "a");
    assert_eq!([statuses(&load_from("project")), statuses(&load_from("copy"))].concat(), [Loaded, Untrusted]);
    load_from("project").revoke("a").unwrap();
    assert_eq!(statuses(&load_from("link")), [Untrusted]);
}

#[test]
fn a_malformed_or_newer_store_trusts_nothing_and_is_not_overwritten() {
    let folders = Folders::new();
    folders.write(FILE, &appending("a"));
    trust(&folders.load(), "a");
    let store = fs::read_to_string(folders.path("user/trusted_plugins.json")).unwrap();

    for damaged in [&store[..store.len() / 2], &store.replace(r#""version": 1"#, r#""version": 2"#), "", "[]"] {
        folders.write("user/trusted_plugins.json", damaged);
        let plugins = folders.load();
        assert_eq!(statuses(&plugins), [Untrusted]);
        assert!(plugins.list()[0].warnings()[0].contains("trusted_plugins.json: "));
        assert!(plugins.trust(&plugins.review("a").unwrap()).is_err());
        assert_eq!(fs::read_to_string(folders.path("user/trusted_plugins.json")).unwrap(), damaged);
    }
    folders.write("user/trusted_plugins.json", &format!("\u{feff}{}", store.replace('\n', "\r\n")));
    assert_eq!(statuses(&folders.load()), [Loaded]);
}
