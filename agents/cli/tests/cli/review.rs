//! `/diff`, `/undo`, `/context` and `/usage`, and what the model is told of its surroundings.

use serde_json::{Value, json};

use crate::permissions::create;
use crate::plugins::{asking, results, shell};
use crate::support::{Reply, Run, Sandbox, Server, finish, text};

const EDITING: [&str; 3] = ["--session", "s", "--yes"];

/// Sends a line in the session `s`.
fn say(sandbox: &Sandbox, server: &Server, line: &str) -> String {
    let run = Run::of(asking(sandbox, server, line).args(["--session", "s"]));
    assert_eq!(run.status, Some(0), "{run:?}");
    run.stdout
}

#[test]
fn undo_takes_back_one_message_at_a_time_and_tells_the_model() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("I see.")]));
    ["a", "gone"].iter().for_each(|path| sandbox.write(path, "old\r\n"));
    results(&sandbox, &EDITING, [create("a", "first\n")]);
    let delete = ("delete_file", json!({ "file_path": "gone" }));
    results(&sandbox, &EDITING, [create("a", "second\n"), create("a", "third\n"), create("new", "n\n"), delete]);

    let diff = say(&sandbox, &server, "/diff");
    assert!(
        diff.starts_with("--- a\n+++ a\n@@ -1 +1 @@\n-old") && diff.contains("+third\n--- gone\n+++ /dev/null\n"),
        "{diff}"
    );
    assert_eq!(say(&sandbox, &server, "/undo"), "Restored a.\nRestored gone.\nRemoved new.\n");
    let files = || ["a", "new", "gone"].map(|path| sandbox.read(path).unwrap_or("absent".into()));
    assert_eq!(files(), ["first\n", "absent", "old\r\n"]);
    say(&sandbox, &server, "/undo");
    assert_eq!(files(), ["old\r\n", "absent", "old\r\n"]);
    assert_eq!(say(&sandbox, &server, "/undo"), "There is no edit to undo.\n");

    say(&sandbox, &server, "Go on");
    assert!(server.requests()[0].said_by("user").concat().contains("undone your latest edits"));
}

#[test]
fn undo_leaves_a_file_that_the_user_has_changed_since() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([]));
    sandbox.write("a", "old");
    results(&sandbox, &EDITING, [create("a", "the agent's"), create("b", "the agent's"), create("c", "")]);
    ["a", "b"].iter().for_each(|path| sandbox.write(path, "mine"));
    let left = |path| format!("Left {path} as it is: it has changed since.\n");
    assert_eq!(say(&sandbox, &server, "/undo"), left("a") + &left("b") + "Removed c.\n");
    assert_eq!(["a", "b"].map(|path| sandbox.read(path).unwrap()), ["mine", "mine"]);

    assert_eq!(say(&sandbox, &server, "/undo"), "There is no edit to undo.\n");
    assert!(say(&sandbox, &server, "/diff").contains("\n-old"));
    sandbox.write("a", "the agent's");
    Run::of(asking(&sandbox, &server, "/undo b").args(EDITING)).assert_failed(2, "/undo takes no arguments");
    assert_eq!(say(&sandbox, &server, "/undo"), "Restored a.\n".to_owned() + &left("b"));
}

#[test]
fn undo_keeps_what_a_command_did_between_two_edits_and_says_so() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([]));
    sandbox.write("a", "one\n");
    results(&sandbox, &EDITING, [create("a", "two\n"), shell("echo more >> a"), create("a", "three\n")]);
    assert!(say(&sandbox, &server, "/undo").starts_with("Restored a only in part"));
    assert_eq!(sandbox.read("a").unwrap(), "two\nmore\n");
    assert!(say(&sandbox, &server, "/diff").contains("\n-one\n"));
}

pub fn costing(input: u64, output: u64) -> Reply {
    let usage = json!({ "choices": [], "usage": { "prompt_tokens": input, "completion_tokens": output } });
    Reply::stream([text("Done."), finish("stop"), usage])
}

#[test]
fn usage_adds_up_across_processes_and_context_goes_by_the_last_count() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([costing(100, 10), costing(200, 20)]));
    assert!(say(&sandbox, &server, "/context").contains("estimated"));
    ["One", "Two"].iter().for_each(|message| drop(say(&sandbox, &server, message)));
    assert_eq!(
        say(&sandbox, &server, "/usage"),
        "This session has taken 300 tokens in, 0 of them cached, and 30 out.\n"
    );
    let context = say(&sandbox, &server, "/context");
    assert!(context.contains("4 messages") && context.contains("\n220 of "), "{context}");
}

#[test]
fn the_system_prompt_keeps_its_branch_and_a_note_tells_of_a_new_one() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Done.")));
    for branch in ["main", "fix/typo"] {
        sandbox.write(".git/HEAD", &format!("ref: refs/heads/{branch}\n"));
        say(&sandbox, &server, "Go");
    }
    let [first, second] = &server.requests()[..] else { panic!() };
    assert!(first.said_by("system")[0].contains(", on the git branch main."));
    assert!(first.said_by("system")[0].contains("This session began on 2"));
    assert_eq!(first.said_by("system"), second.said_by("system"));
    assert!(second.said_by("user").concat().contains("the git branch is fix/typo"));
    let front = |body: &Value| body["messages"].as_array().unwrap()[..2].to_vec();
    assert_eq!(front(&first.body), front(&second.body));
}
