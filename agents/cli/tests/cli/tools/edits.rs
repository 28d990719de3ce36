use std::fs;

use serde_json::{Value, json};

use super::{approved, approved_after_reading, assert_error, content, stale};
use crate::permissions::create;
use crate::plugins::results;
use crate::support::Sandbox;

fn replace(sandbox: &Sandbox, path: &str, pairs: &[(&str, &str)]) -> String {
    let replacements = Value::from_iter(pairs.iter().map(|(old, new)| json!({ "old_str": old, "new_str": new })));
    approved(sandbox, "replace_in_file", json!({ "file_path": path, "replacements": replacements }))
}

#[test]
fn a_file_is_created_edited_and_deleted_with_a_diff_each_time() {
    let sandbox = Sandbox::new();
    let created = approved(&sandbox, "create_file", json!({ "file_path": "d/a", "content": "1\n2\n" }));
    assert_eq!(created, "--- /dev/null\n+++ d/a\n@@ -0,0 +1,2 @@\n+1\n+2\n");
    let edited = replace(&sandbox, "d/a", &[("2", "3"), ("3", "4")]);
    assert_eq!(edited, "--- d/a\n+++ d/a\n@@ -1,2 +1,2 @@\n 1\n-2\n+4\n");
    approved(&sandbox, "delete_snippet", json!({ "file_path": "d/a", "snippet": "1\n" }));
    let deleted = approved_after_reading(&sandbox, "delete_file", json!({ "file_path": "d/a" }));
    assert_eq!(deleted, "--- d/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-4\n");
    assert_eq!(fs::read_dir(sandbox.working_dir().join("d")).unwrap().count(), 0);
}

#[test]
fn an_edit_spelt_with_lf_takes_a_files_crlf_and_leaves_every_other_byte() {
    let sandbox = Sandbox::new();
    let path = sandbox.working_dir().join("a");
    fs::write(&path, b"\xEF\xBB\xBFone\r\ntwo\r\ncaf\xE9\nend").unwrap();
    replace(&sandbox, "a", &[("one\ntwo\n", "1\n2\n3\n")]);
    assert_eq!(fs::read(&path).unwrap(), b"\xEF\xBB\xBF1\r\n2\r\n3\r\ncaf\xE9\nend");
}

#[test]
fn if_one_replacement_fails_none_is_made() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "one\nxxx\none more\n");
    for (old, cause) in [
        ("one", "replacement 2 matches more than once, first at lines 1 and 3"),
        ("xx", "replacement 2 matches more than once"),
        ("two", "replacement 2 is not in the file"),
        ("", "replacement 2 is empty"),
    ] {
        assert_error(&replace(&sandbox, "a", &[("more", "less"), (old, "new")]), cause);
    }
    assert_error(&replace(&sandbox, "a", &[]), "would leave it as it is");
    assert_error(&approved(&sandbox, "delete_snippet", json!({ "file_path": "a", "snippet": "xx" })), "more than once");
    assert_eq!(content(&sandbox, "a").unwrap(), "one\nxxx\none more\n");
}

#[test]
fn a_file_is_overwritten_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "old");
    assert_error(&approved(&sandbox, "create_file", json!({ "file_path": "a", "content": "new" })), "set `overwrite`");
    assert_eq!(content(&sandbox, "a").unwrap(), "old");
    approved_after_reading(&sandbox, "create_file", json!({ "file_path": "a", "content": "new", "overwrite": true }));
    assert_eq!(content(&sandbox, "a").unwrap(), "new");
}

#[test]
fn what_cannot_be_edited_is_named_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("large", &"x".repeat((8 << 20) + 1));
    sandbox.write("folder/binary", "x\0");
    for (path, cause) in [("large", "larger than 8 MiB"), ("folder/binary", "binary"), ("folder", "not a regular")] {
        assert_error(&replace(&sandbox, path, &[("x", "y")]), &format!("`{path}` was not changed: it is {cause}"));
    }
    assert_error(&approved(&sandbox, "create_file", json!({ "file_path": "new/", "content": "" })), "names a folder");
    assert_error(&approved(&sandbox, "delete_file", json!({ "file_path": "folder" })), "not a regular file");
    assert!(approved_after_reading(&sandbox, "delete_file", json!({ "file_path": "large" })).contains("is not shown"));
    assert_eq!(content(&sandbox, "large"), None);
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    let path = |name| sandbox.working_dir().join(name);
    let mode = |name| path(name).metadata().unwrap().permissions().mode() & 0o7777;
    sandbox.write("script", "old");
    approved(&sandbox, "create_file", json!({ "file_path": "new", "content": "" }));
    assert_eq!(mode("new"), mode("script"));

    fs::set_permissions(path("script"), PermissionsExt::from_mode(0o751)).unwrap();
    symlink("script", path("link")).unwrap();
    replace(&sandbox, "link", &[("old", "new")]);
    assert_eq!((mode("script"), path("link").is_symlink()), (0o751, true));

    approved(&sandbox, "delete_file", json!({ "file_path": "link" }));
    assert!(!path("link").is_symlink());
    fs::set_permissions(path("script"), PermissionsExt::from_mode(0o444)).unwrap();
    assert_error(&replace(&sandbox, "script", &[("new", "newer")]), "read-only");
    assert_eq!(content(&sandbox, "script").unwrap(), "new");

    symlink("cycle", path("cycle")).unwrap();
    let overwrite = json!({ "file_path": "cycle", "content": "", "overwrite": true });
    assert_error(&approved(&sandbox, "create_file", overwrite), "too many links");
}

#[cfg(unix)]
#[test]
fn a_later_run_clears_what_a_run_that_died_in_an_edit_left() {
    let sandbox = Sandbox::new();
    // Just below the limit, so that the copy for `/undo` can be written and the longer text cannot.
    let old = "x\n".repeat((1 << 20) - 2) + "end";
    sandbox.write("sub/a", &old);
    sandbox.write("sub/.hookpoint-edit-mine", "");
    let entries = || sandbox.working_dir().join("sub").read_dir().unwrap().count();

    // The limit on a file's size kills the process in the middle of its write.
    let server = super::calling(
        "replace_in_file",
        json!({ "file_path": "sub/a", "replacements": [{ "old_str": "end", "new_str": "the end" }] }),
    );
    let run = sandbox.asking(&server.base_url(), "Go");
    let mut limited = std::process::Command::new("/bin/sh");
    limited.args(["-c", r#"ulimit -c 0; ulimit -f 4096; exec "$@" --yes"#, "sh"]);
    limited.arg(run.get_program()).args(run.get_args()).current_dir(sandbox.working_dir());
    limited.env_clear().env("HOME", sandbox.home()).env("HOOKPOINT_CLAUDE_MANAGED_DIR", sandbox.home());
    assert_eq!(limited.output().unwrap().status.code(), None);
    assert_eq!(entries(), 3);

    approved(&sandbox, "list_agents", json!({}));
    assert_eq!(entries(), 2);
    assert!(content(&sandbox, "sub/a") == Some(old) && content(&sandbox, "sub/.hookpoint-edit-mine").is_some());
}

#[test]
fn bytes_that_are_not_utf8_are_never_replaced_by_what_the_model_saw_or_guessed() {
    let sandbox = Sandbox::new();
    let path = sandbox.working_dir().join("a");
    fs::write(&path, b"caf\xE9\nend\n").unwrap();
    let calls = [
        stale::read("a"),
        create("a", "caf\u{fffd}\nmore\n"),
        create("a", "café\nmore\n"),
        stale::replace("a", "caf\u{fffd}\nend", "caf\u{fffd}\nmore"),
        stale::replace("a", "end", "caf\u{fffd}"),
    ];
    for result in &results(&sandbox, &["--yes"], calls)[1..] {
        assert_error(result, "use `replace_in_file` on the text around them");
    }
    assert_eq!(fs::read(&path).unwrap(), b"caf\xE9\nend\n");
}

#[test]
fn a_byte_order_mark_outlasts_an_overwrite() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "\u{feff}old");
    results(&sandbox, &["--yes"], [stale::read("a"), create("a", "new")]);
    assert_eq!(content(&sandbox, "a").unwrap(), "\u{feff}new");
}

#[test]
fn content_that_arrives_parsed_is_written_as_json_but_only_to_a_json_file() {
    let sandbox = Sandbox::new();
    let write = |path, content| approved(&sandbox, "create_file", json!({ "file_path": path, "content": content }));
    write("a.json", json!({ "z": [1], "a": null }));
    assert_eq!(content(&sandbox, "a.json").unwrap(), "{\n  \"z\": [\n    1\n  ],\n  \"a\": null\n}\n");
    write("web/.babelrc", json!([]));
    assert_eq!(content(&sandbox, "web/.babelrc").unwrap(), "[]\n");
    assert_error(&write("a.py", json!(["import os"])), "`content`");
    assert_error(&write("rounded.json", json!([1e30])), "`content`");
}
