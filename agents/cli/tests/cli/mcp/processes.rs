//! How servers' processes begin and end.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::*;
use crate::support::eventually;

/// A server that heeds neither the end of its input nor SIGTERM, and has a child.
fn stubborn(quirk: &str) -> (Sandbox, Journal) {
    let sandbox = sandbox_with(json!({ "s": scripted("s", &["stubborn", quirk]) }));
    let journal = Journal::of(&sandbox, "s");
    (sandbox, journal)
}

#[track_caller]
fn assert_group_ends(journal: &Journal) {
    let pids = Vec::from_iter(journal.lines().iter().filter_map(|line| line.strip_prefix("pid ").map(str::to_owned)));
    assert_eq!(pids.len(), 2);
    let states = || Run::of(Command::new("ps").args(["-o", "stat=", "-p", &pids.join(",")])).stdout;
    eventually(|| states().lines().all(|state| state.trim().starts_with('Z')));
}

fn interrupt(command: &mut Command, signal: Signal, is_ready: impl Fn() -> bool) {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually(is_ready);
    kill_process(Pid::from_child(&child), signal).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn the_group_ends_after_an_answer_a_failure_and_a_printed_prompt() {
    for (reply, status) in [(Reply::answer("done"), 0), (Reply::error(400, "no"), 1)] {
        let (sandbox, journal) = stubborn("");
        assert_eq!(sandbox.ask(&Server::scripted([reply]).base_url(), "go").status, Some(status));
        assert_eq!(journal.count("end"), 1);
        assert_group_ends(&journal);
    }
    let (sandbox, journal) = stubborn("");
    assert!(Run::of(sandbox.command().args(["prompt", "--json"])).answer().contains("s_echo"));
    assert_group_ends(&journal);
}

#[test]
fn a_signal_cancels_the_call_and_ends_the_group() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let ((sandbox, journal), model) = (stubborn(""), model(&["s_ignore"]));
        interrupt(&mut asking(&sandbox, &model, &[]), signal, || journal.count("tools/call ignore") == 1);
        assert_eq!(journal.count("notifications/cancelled"), 1);
        assert_group_ends(&journal);
    }
}

#[test]
fn a_signal_ends_a_server_that_is_still_starting() {
    let model = model(&[]);
    for arguments in [&["prompt"][..], &["--model", "openai/local", "--base-url", &model.base_url(), "-p", "go"]] {
        let (sandbox, journal) = stubborn("mute");
        interrupt(sandbox.command().args(arguments), Signal::INT, || journal.lines().len() == 3);
        assert_group_ends(&journal);
    }
}

#[test]
fn a_server_that_dies_takes_its_children_along() {
    let (sandbox, journal) = stubborn("");
    let model = model_with(&calls(&["s_die"]), move |turn| {
        if turn == 1 {
            assert_group_ends(&journal);
        }
    });
    Run::of(&mut asking(&sandbox, &model, &[])).answer();
    assert_results(&model, &["was lost"]);
}

#[test]
fn servers_start_side_by_side() {
    // Each server waits for the other to start.
    let sandbox = sandbox_with(json!({ "a": scripted("a", &["sociable"]), "b": scripted("b", &["sociable"]) }));
    let model = model(&["a_echo", "b_echo"]);
    Run::of(&mut asking(&sandbox, &model, &[])).answer();
    assert_results(&model, &["echo {", "echo {"]);
}

#[test]
fn a_server_gets_our_keys_only_from_its_entry() {
    let passed =
        json!({ "LENT": "${OPENAI_API_KEY}", "DB_PASSWORD": "hunter2hunter2", "ROOT": "/srv/$COLOUR", "PORT": 80 });
    let sandbox = sandbox_with(json!({ "s": with(scripted("s", &[]), "env", passed) }));
    let model = model(&["s_env"]);
    let ours = [("OPENAI_API_KEY", "sk-0123456789"), ("ANTHROPIC_API_KEY", "sk-9876543210"), ("COLOUR", "green")];
    Run::of(asking(&sandbox, &model, &[]).envs(ours)).answer();

    let seen: Value = serde_json::from_str(&results(&model)[0]).unwrap();
    let names = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "LENT", "DB_PASSWORD", "ROOT", "PORT", "COLOUR"];
    let values = names.map(|name| seen[name].as_str().unwrap_or("unset"));
    assert_eq!(values, ["unset", "unset", "[masked]", "[masked]", "/srv/green", "80", "green"]);
}
