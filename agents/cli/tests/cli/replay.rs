//! `--record FILE` and `replay/FILE`.

use std::fs;

use serde_json::json;

use crate::support::{Reply, Run, Sandbox, Server};

const HEADER: &str = r#"{"format": "hookpoint recording", "version": 1}"#;

fn replay(sandbox: &Sandbox) -> Run {
    Run::of(sandbox.command().args(["--model", "replay/run.jsonl", "-p", "Hi"]))
}

#[test]
fn a_recording_plays_back_and_holds_no_key() {
    let sandbox = Sandbox::new();
    sandbox.write("run.jsonl", &format!("{HEADER}\n{{\"text\": \"Earlier.\"}}\n"));
    let server = Server::scripted([Reply::tool_call("list_files", json!({})), Reply::answer("It is sk-0123456789.")]);
    let mut command = sandbox.asking(&server.base_url(), "Hi");
    Run::of(command.args(["--record", "run.jsonl"]).env("MISTRAL_API_KEY", "sk-0123456789")).answer();

    let recording = fs::read_to_string(sandbox.working_dir().join("run.jsonl")).unwrap();
    assert_eq!(recording.lines().count(), 3);
    assert!(!recording.contains("sk-0123456789"));
    assert_eq!(replay(&sandbox).answer(), "It is [masked].\n");
    sandbox.write("run.jsonl", &format!("\u{feff}{}", recording.replace('\n', "\r\n\r\n")));
    assert_eq!(replay(&sandbox).answer(), "It is [masked].\n");
}

#[test]
fn recording_overwrites_nothing_else_and_a_failed_run_keeps_the_old_one() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([]));
    for (content, status, cause) in [("My notes", 2, "is not a recording"), (HEADER, 1, "HTTP 400")] {
        sandbox.write("file", content);
        Run::of(sandbox.asking(&server.base_url(), "Hi").args(["--record", "file"])).assert_failed(status, cause);
        assert_eq!(fs::read_to_string(sandbox.working_dir().join("file")).unwrap(), content);
    }
}

#[test]
fn a_faulty_recording_is_named() {
    let sandbox = Sandbox::new();
    replay(&sandbox).assert_failed(2, "cannot replay run.jsonl");
    for (content, status, cause) in [
        ("{}", 2, "run.jsonl: it is not a recording"),
        (&HEADER.replace('1', "2"), 2, "run.jsonl: it has version 2"),
        (&format!("{HEADER}\n\n{{\"text"), 2, "run.jsonl: line 3"),
        (HEADER, 1, "run.jsonl has no turn 1"),
    ] {
        sandbox.write("run.jsonl", content);
        replay(&sandbox).assert_failed(status, cause);
    }
}

#[test]
fn the_shipped_recording_reads_a_file_and_is_right_about_it() {
    let sandbox = Sandbox::new();
    sandbox.write("run.jsonl", include_str!("../../../../examples/recordings/read-file.jsonl"));
    sandbox.write("rustfmt.toml", include_str!("../../../../rustfmt.toml"));
    assert_eq!(replay(&sandbox).answer(), "The maximum line width is 120 characters.\n");
    let events = Run::of(sandbox.command().args(["--model", "replay/run.jsonl", "-p", "Hi", "--json"])).answer();
    assert!(events.contains("max_width = 120"), "{events}");
}
