//! What keeps a plugin the same plugin on every system, and what Windows cannot run.

use hookpoint::plugins::Status::{Broken, Loaded, Untrusted};

use crate::support::*;

#[test]
fn a_digest_is_the_same_on_every_system_and_another_with_crlf() {
    let folders = Folders::new();
    for (plugin, line_end) in [("a", "\n"), ("b", "\r\n")] {
        // `lib/a` sorts before `libZ` only if it is spelt with `/`.
        for (path, text) in [("lib/a", "one"), ("lib/thé/run", "#!/bin/sh"), ("libZ", "two"), ("run.cmd", "rem")] {
            folders.write(&format!("project/plugins/{plugin}/{path}"), &format!("{text}{line_end}"));
        }
    }
    let plugins = folders.load();
    let review = plugins.review("a").unwrap();
    assert_eq!(
        Vec::from_iter(review.files().map(|file| (file.path(), file.is_executable()))),
        [("lib/a", false), ("lib/thé/run", true), ("libZ", false), ("run.cmd", false)]
    );
    // This was worked out with Python's hashlib.
    assert_eq!(review.digest(), "b13ff9c6c4acd4dc79fee9cab7f9503297933c72ea904556b67964f3dec9c488");
    assert_ne!(review.digest(), plugins.review("b").unwrap().digest());
}

#[test]
#[cfg_attr(any(windows, target_os = "macos"), ignore = "names that differ only in case are one file here")]
fn files_or_folders_whose_names_differ_only_in_case_are_a_fault() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_50_no.py"), &python("guard=True", "raise hookpoint.Fail('no')"));
    for path in ["Thé.txt", "THÉ.txt", "lib/a", "Lib/a", "Lib/b", "other/a"] {
        folders.write(&format!("user/plugins/a/{path}"), "");
    }
    let expected = [("Thé.txt", "THÉ.txt"), ("lib", "Lib")]
        .map(|(path, twin)| format!("plugin `a`: {path}: its name differs only in case from {twin}; rename one"));
    let plugins = folders.load();
    assert_eq!((faults(&plugins), ordered()), (expected.into(), Err("no".into())));
}

#[test]
#[cfg_attr(any(windows, target_os = "macos"), ignore = "names that differ only in case are one file here")]
fn plugins_whose_names_differ_only_in_case_are_a_fault_while_both_may_run() {
    let folders = Folders::new();
    for plugin in ["user/plugins/A", "user/plugins/a", "project/plugins/B", "project/plugins/b"] {
        folders.write(&format!("{plugin}/register_callbacks.py"), "");
    }
    let plugins = folders.load();
    plugins.reload().unwrap();
    assert_eq!(statuses(&plugins), [Loaded, Broken, Untrusted, Untrusted]);
    assert_eq!(faults(&plugins), ["plugin `a`: its name differs only in case from `A`; rename one"]);
    plugins.disable("A").unwrap();
    assert_eq!(faults(&plugins), [""; 0]);
}

#[test]
fn a_file_that_the_system_cannot_run_is_a_fault_and_fails_its_point() {
    let on_unix = [
        ("_10_a.sh", "echo", "it has no execute permission"),
        ("_10_a.sh", "#!/bin/sh\r\necho\r\n", "CRLF"),
        ("_10_a.cmd", "@echo off", "it has no execute permission"),
    ];
    let on_windows = [
        ("_10_a.sh", "#!/bin/sh\n", "Windows cannot run it"),
        ("_10_a.luau", "#!/usr/bin/env lune\n", "Windows cannot run it"),
        ("_10_a.ps1", "exit 0", "Windows cannot run it"),
        ("_10_a.exe", "text", "Windows cannot run it"),
        ("_10_a.BAT", "\u{feff}@echo off", "has a BOM"),
    ];
    for (file, source, cause) in if cfg!(windows) { &on_windows[..] } else { &on_unix } {
        let folders = Folders::new();
        folders.write(&format!("user/plugins/a/{START}/{file}"), source);
        let plugins = folders.load();
        for message in [faults(&plugins).concat(), ordered().unwrap_err()] {
            assert!(message.contains(&format!("{START}/{file}: ")) && message.contains(cause), "{message}");
        }
    }
}

#[test]
fn a_script_without_a_number_is_a_fault() {
    let folders = Folders::new();
    folders.write_script(&format!("user/plugins/a/{START}/guard"), ["exit 1", "exit 1"]);
    assert!(faults(&folders.load())[0].contains("it needs a number, as in `_50_guard."));
}

#[test]
fn a_binary_runs_as_an_extension() {
    let folders = Folders::new();
    let path = folders.path(&format!("user/plugins/a/{START}/_50_binary{}", std::env::consts::EXE_SUFFIX));
    let system_root = std::env::var("SystemRoot");
    let binary = system_root.map_or("/bin/cat".to_owned(), |root| format!(r"{root}\System32\hostname.exe"));
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::copy(binary, path).unwrap();
    let _plugins = folders.default_builder().load().unwrap();
    // What it prints is no answer.
    assert!(ordered().unwrap_err().contains(if cfg!(windows) { "printed \"" } else { "none of" }), "{:?}", ordered());
}

#[test]
fn a_users_folder_that_is_a_file_fails_any_load() {
    for path in ["user", "user/plugins"] {
        let folders = Folders::new();
        folders.write(path, "");
        assert!(folders.builder().load().unwrap_err().to_string().contains("plugins: "));
    }
}
