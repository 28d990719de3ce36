//! `--session`, `--continue` and the `session` command.

use std::fs;

use serde_json::json;

use super::{attempt, exported, listed, saved, session, store_path, tell};
use crate::support::{Reply, Run, Sandbox, Server};

#[test]
fn a_named_session_is_created_and_then_resumed() {
    let sandbox = Sandbox::new();
    tell(&sandbox, &["--session", "a"], "One");
    assert_eq!(tell(&sandbox, &["--session", "b"], "Other").said_by("user"), ["Other"]);

    let request = tell(&sandbox, &["--session", "a"], "Two");
    assert_eq!(request.said_by("user"), ["One", "Two"]);
    assert_eq!(request.said_by("assistant"), ["Noted."]);
}

#[test]
fn every_other_run_gets_a_session_that_its_listed_name_resumes() {
    let sandbox = Sandbox::new();
    tell(&sandbox, &[], "One");
    assert_eq!(tell(&sandbox, &[], "Two").said_by("user"), ["Two"]);

    let rows = listed(&sandbox);
    assert_eq!(rows.len(), 2);
    assert_eq!((&rows[1]["message_count"], &rows[1]["working_dir"]), (&json!(2), &json!(sandbox.working_dir())));
    let older = rows[1]["name"].as_str().unwrap();
    assert_eq!(tell(&sandbox, &["--session", older], "Three").said_by("user"), ["One", "Three"]);

    let table = session(&sandbox, &["list"]).answer();
    assert!(table.starts_with("NAME") && table.lines().nth(1).unwrap().starts_with(older), "{table}");
}

#[test]
fn continue_resumes_the_latest_of_this_working_directory() {
    let sandbox = Sandbox::new();
    attempt(&sandbox, &["--continue"], "Hi").0.assert_failed(2, "there is no session to continue in");
    tell(&sandbox, &["--session", "a"], "One");
    tell(&sandbox, &["--session", "b"], "Other");
    tell(&sandbox, &["--session", "a"], "Two");

    let server = Server::scripted([Reply::answer("Yes.")]);
    let mut elsewhere = sandbox.asking(&server.base_url(), "Elsewhere");
    Run::of(elsewhere.current_dir(sandbox.home())).answer();
    assert_eq!(tell(&sandbox, &["--continue"], "Three").said_by("user"), ["One", "Two", "Three"]);

    sandbox.write("new/file", "");
    elsewhere.current_dir(sandbox.working_dir().join("new")).arg("--continue");
    Run::of(&mut elsewhere).assert_failed(2, "there is no session to continue in");
    assert_eq!(attempt(&sandbox, &["--continue", "--session", "a"], "Hi").0.status, Some(2));
}

#[test]
fn a_session_without_a_message_is_not_listed() {
    let sandbox = Sandbox::new();
    for args in [&[][..], &["--session", "unused"]] {
        assert!(attempt(&sandbox, args, "/help").1.is_empty());
    }
    assert!(store_path(&sandbox).exists());
    assert!(listed(&sandbox).is_empty());
}

#[test]
fn looking_creates_no_store() {
    let sandbox = Sandbox::new();
    assert_eq!(session(&sandbox, &["list"]).answer(), "No sessions.\n");
    assert_eq!(session(&sandbox, &["list", "--json"]).answer(), "[]\n");
    for verb in ["export", "delete"] {
        session(&sandbox, &[verb, "a"]).assert_failed(2, "there is no session `a`");
    }
    assert_eq!(fs::read_dir(sandbox.home()).unwrap().count(), 0);
}

#[test]
fn a_deleted_session_leaves_no_text_in_the_file() {
    let sandbox = Sandbox::new();
    tell(&sandbox, &["--session", "kept"], "Hello");
    tell(&sandbox, &["--session", "a"], "Confidential");
    let in_file = || String::from_utf8_lossy(&fs::read(store_path(&sandbox)).unwrap()).contains("Confidential");
    assert!(in_file());

    assert_eq!(session(&sandbox, &["delete", "a"]).answer(), "");
    assert!(!in_file());
    for verb in ["export", "delete"] {
        session(&sandbox, &[verb, "a"]).assert_failed(2, "there is no session `a`");
    }
    assert_eq!(tell(&sandbox, &["--session", "a"], "Anew").said_by("user"), ["Anew"]);
    assert_eq!(saved(&exported(&sandbox, "kept"), "user", "text"), ["Hello"]);
}

#[test]
fn names_and_messages_stay_text() {
    let sandbox = Sandbox::new();
    let prompt = "\u{1b}[2J '); --\r\n日本語";
    for name in ["../../up", "it's \"mine\"; --", "計画", "%", "a", "A", &"é".repeat(100)] {
        tell(&sandbox, &["--session", name], prompt);
        let export = exported(&sandbox, name);
        assert_eq!((&export["version"], &export["name"]), (&json!(1), &json!(name)));
        assert_eq!(saved(&export, "user", "text"), [prompt]);
    }
    for name in ["", " a", "a\nb", "\u{1b}[2J", &"a".repeat(101)] {
        attempt(&sandbox, &["--session", name], "Hi").0.assert_failed(2, "a session's name has 1 to 100 characters");
    }
}

#[test]
fn a_signature_goes_back_to_the_provider_after_a_resume() {
    let events = [
        json!({ "type": "message_start", "message": { "usage": { "input_tokens": 1, "output_tokens": 1 } } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "thinking", "thinking": "" } }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "thinking_delta", "thinking": "Hm." } }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "signature_delta", "signature": "c2ln+/=" } }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "content_block_start", "index": 1, "content_block": { "type": "text", "text": "" } }),
        json!({ "type": "content_block_delta", "index": 1, "delta": { "type": "text_delta", "text": "Yes." } }),
        json!({ "type": "content_block_stop", "index": 1 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": { "output_tokens": 2 } }),
        json!({ "type": "message_stop" }),
    ];
    let body = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat();
    let server = Server::new(move |_| Reply::http(200, "text/event-stream", &body));
    let sandbox = Sandbox::new();
    let mut command = sandbox.command();
    command.args(["--model", "anthropic/local", "--base-url", &server.base_url(), "--session", "a", "-p", "Hi"]);
    for _ in 0..2 {
        assert_eq!(Run::of(&mut command).answer(), "Yes.\n");
    }
    assert_eq!(
        server.requests()[1].body["messages"][1]["content"][0],
        json!({ "type": "thinking", "thinking": "Hm.", "signature": "c2ln+/=" })
    );
}

#[test]
fn continue_and_resume_pass_over_the_sessions_of_tasks() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Ran.")));
    tell(&sandbox, &["--session", "mine"], "One");
    tell(&sandbox, &["--session", "given"], "Handed to a task");
    let task = |arguments: &[&str]| Run::of(sandbox.command().arg("task").args(arguments)).answer();
    let url = server.base_url();
    let of_tasks: [(&str, &[&str]); 3] =
        [("own", &[]), ("given", &["--session=given"]), ("fresh", &["--fresh", "--session=mine"])];
    for (name, options) in of_tasks {
        task(&[&["add", name, "--prompt=Work", "--model=openai/x", "--base-url", &url], options].concat());
        task(&["run", name]);
    }
    task(&["remove", "own"]);
    assert_eq!(tell(&sandbox, &["-c"], "Two").said_by("user"), ["One", "Two"]);
    let listing = attempt(&sandbox, &[], "/resume").0.answer();
    assert!(listing.contains(" mine ") && listing.lines().count() == 2, "{listing}");
}
