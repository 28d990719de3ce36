//! `/undo` and `/diff`.

mod interruptions;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::permissions::create;
use crate::plugins::{asking, results, run, shell};
use crate::support::{Reply, Run, Sandbox, Server};
use crate::tools::stale::{delete, read};

const EDITING: [&str; 3] = ["--session", "s", "--yes"];

/// Runs a command in the session `s`.
fn say(sandbox: &Sandbox, line: &str) -> String {
    let run = run(sandbox, &["--session", "s", "-p", line]);
    assert_eq!(run.status, Some(0), "{run:?}");
    run.stdout
}

/// The folder of the only session that has made an edit.
fn record_folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.home().join(".hookpoint/undo").read_dir().unwrap().next().unwrap().unwrap().path()
}

/// What the copy that `report` names holds.
fn copy_named_in(report: &str) -> String {
    let (_, rest) = report.split_once(" held until now is in ").expect(report);
    fs::read_to_string(rest.lines().next().unwrap().trim_end_matches('.')).unwrap()
}

#[test]
fn undo_takes_back_one_message_at_a_time_and_tells_the_model() {
    let sandbox = Sandbox::new();
    ["a", "gone"].iter().for_each(|path| sandbox.write(path, "old\r\n"));
    results(&sandbox, &EDITING, [read("a"), read("gone"), create("a", "first\n")]);
    let second = [create("a", "second\n"), create("a", "third\n"), create("new/in/n", "n\n"), delete("gone")];
    results(&sandbox, &EDITING, second);

    let diff = say(&sandbox, "/diff");
    assert!(
        diff.starts_with("--- a\n+++ a\n@@ -1 +1 @@\n-old") && diff.contains("+third\n--- gone\n+++ /dev/null\n"),
        "{diff}"
    );
    assert_eq!(say(&sandbox, "/undo"), "Restored a.\nRestored gone.\nRemoved new/in/n.\n");
    let files = || ["a", "gone"].map(|path| sandbox.read(path).unwrap());
    assert_eq!(files(), ["first\n", "old\r\n"]);
    assert!(!sandbox.working_dir().join("new").exists());
    say(&sandbox, "/undo");
    assert_eq!(files(), ["old\r\n", "old\r\n"]);
    assert_eq!(say(&sandbox, "/undo"), "There is no edit to undo.\n");

    let server = Server::scripted([Reply::answer("I see.")]);
    Run::of(asking(&sandbox, &server, "Go on").args(EDITING)).answer();
    assert!(server.requests()[0].said_by("user").concat().contains("undone your latest edits"));
}

/// A good message that creates `a`, and a bad one that edits `b` and then formats it with a command.
fn with_a_formatted_edit() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("b", "old\n");
    results(&sandbox, &EDITING, [create("a", "good\n")]);
    results(&sandbox, &EDITING, [read("b"), create("b", "bad\n"), create("c", ""), shell("echo formatted >> b")]);
    sandbox
}

#[test]
fn undo_stops_at_a_file_that_has_changed_since_until_it_is_forced() {
    let sandbox = with_a_formatted_edit();
    assert!(say(&sandbox, "/undo").starts_with("Left b as it is: it has changed since.\nRemoved c.\n`/undo force`"));
    assert!(say(&sandbox, "/undo").starts_with("Left b as it is: it has changed since.\n`/undo force`"));
    run(&sandbox, &["--session", "s", "-p", "/undo b"]).assert_failed(2, "/undo takes no arguments");
    assert_eq!(["a", "b"].map(|path| sandbox.read(path).unwrap()), ["good\n", "bad\nformatted\n"]);

    assert_eq!(copy_named_in(&say(&sandbox, "/undo force")), "bad\nformatted\n");
    assert_eq!(["a", "b"].map(|path| sandbox.read(path).unwrap()), ["good\n", "old\n"]);
    assert_eq!(say(&sandbox, "/undo"), "Removed a.\n");
}

#[test]
fn a_skipped_file_stays_and_is_still_in_the_diff() {
    let sandbox = with_a_formatted_edit();
    assert!(say(&sandbox, "/undo").contains("`/undo skip`"));
    assert!(say(&sandbox, "/undo skip").starts_with("Left b as it is.\n"));
    assert_eq!(say(&sandbox, "/undo"), "Removed a.\n");
    assert_eq!(say(&sandbox, "/undo"), "There is no edit to undo.\n");
    assert!(say(&sandbox, "/diff").contains("\n-old\n+bad\n+formatted\n"));
}

#[test]
fn undo_keeps_what_a_command_did_between_two_edits_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "one\n");
    let calls = [read("a"), create("a", "two\n"), shell("echo more >> a"), read("a"), create("a", "three\n")];
    results(&sandbox, &EDITING, calls);
    assert!(say(&sandbox, "/undo").starts_with("Restored a only in part"));
    assert_eq!(sandbox.read("a").unwrap(), "two\nmore\n");
    assert!(say(&sandbox, "/diff").contains("\n-one\n"));
    say(&sandbox, "/undo force");
    assert_eq!(sandbox.read("a").unwrap(), "one\n");
}

#[test]
fn a_record_of_0_2_0_is_kept_whole_when_it_grows_and_is_then_closed_to_that_release() {
    let sandbox = Sandbox::new();
    results(&sandbox, &EDITING, [create("sign.txt", "open\n")]);
    let folder = record_folder(&sandbox);
    fs::remove_dir_all(&folder).unwrap();
    fs::create_dir(&folder).unwrap();
    let released = crate::support::repository().join("tests/released/stored/0.2.0/user/undo");
    for file in released.read_dir().unwrap().next().unwrap().unwrap().path().read_dir().unwrap().flatten() {
        let text = fs::read_to_string(file.path()).unwrap();
        fs::write(folder.join(file.file_name()), text.replace("/srv/shop", sandbox.working_dir().to_str().unwrap()))
            .unwrap();
    }

    results(&sandbox, &EDITING, [create("sign.txt", "sold\n")]);
    let index: Value = serde_json::from_slice(&fs::read(folder.join("index.json")).unwrap()).unwrap();
    assert_eq!(index, json!({ "version": 2, "changes": [] }));
    for expected in ["open\n", "closed\n"] {
        assert_eq!(say(&sandbox, "/undo"), "Restored sign.txt.\n");
        assert_eq!(sandbox.read("sign.txt").unwrap(), expected);
    }
}

#[test]
fn an_edit_that_cannot_be_recorded_is_not_made() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.hookpoint/undo", "not a folder");
    assert!(results(&sandbox, &EDITING, [create("a", "")])[0].contains("cannot be recorded"));
    assert_eq!(sandbox.read("a"), None);
}
