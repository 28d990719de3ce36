//! `/context` and `/usage`, and what the model is told of its surroundings.

use serde_json::{Value, json};

use crate::plugins::asking;
use crate::support::{Reply, Run, Sandbox, Server, finish, text};

/// Sends a line in the session `s`.
fn say(sandbox: &Sandbox, server: &Server, line: &str) -> String {
    let run = Run::of(asking(sandbox, server, line).args(["--session", "s"]));
    assert_eq!(run.status, Some(0), "{run:?}");
    run.stdout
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
