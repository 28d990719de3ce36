//! What a run reads and shows: settings, piped input, commands, `--json`, `--trace-hooks`, a terminal.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Reply, Run, Sandbox, Server};

const KEY: &str = "sk-test-0123456789abcdef";

fn events(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn settings_name_the_model_and_set_overrides_them() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("")));
    let settings = format!(
        "\u{feff}version = 1\r\n\r\nModel = 'openai/x'\r\nbase_url = '{}'\r\nmax_consecutive_unusable_responses = 3\r\n",
        server.base_url()
    );
    sandbox.write("../home/.hookpoint/settings.toml", &settings);

    Run::of(sandbox.command().args(["-p", "hi"])).assert_failed(3, "stopped after 3 unusable responses");
    Run::of(sandbox.command().args(["-p", "hi", "--set", "max_iterations=2"]))
        .assert_failed(3, "stopped after 2 iterations");
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn piped_input_is_appended_and_is_never_a_command() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("ok")));
    sandbox.write("input", "\u{feff}/help me");
    for prompt in ["Explain:", ""] {
        let input = File::open(sandbox.working_dir().join("input")).unwrap();
        assert_eq!(Run::of(sandbox.asking(&server.base_url(), prompt).stdin(input)).answer(), "ok\n");
    }
    assert_eq!(server.requests()[0].said_by("user"), ["Explain:\n\n/help me"]);
}

#[test]
fn a_command_goes_to_the_registry_and_a_path_to_the_model() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("a file")]));
    assert!(sandbox.ask(&server.base_url(), "/help").answer().contains("  List the commands\n"));
    sandbox.ask(&server.base_url(), "/hlep me").assert_failed(2, "there is no command /hlep; the nearest is /help");
    assert_eq!(sandbox.ask(&server.base_url(), "/etc/hosts is what?").answer(), "a file\n");
}

#[test]
fn json_is_one_event_a_line() {
    let sandbox = Sandbox::new();
    let server = Server::scripted([
        Reply::tool_call("read_file", json!({ "file_path": "absent" })),
        Reply::answer("no\u{9b}ne"),
    ]);
    let stdout = Run::of(sandbox.asking(&server.base_url(), "hi").args(["--json", "--session", "s"])).answer();

    let mut events = events(&stdout);
    events.retain(|event| event["event"] != "usage");
    assert_eq!(events.remove(0), json!({ "event": "start", "session": "s" }));
    assert_eq!(
        events[0],
        json!({ "event": "tool_call", "id": 1, "name": "read_file", "arguments": { "file_path": "absent" } })
    );
    assert_eq!((&events[1]["id"], &events[1]["kind"]), (&json!(1), &json!("tool_error")));
    let rest = json!([
        { "event": "text", "id": 2, "delta": "no\u{9b}ne" },
        { "event": "item", "id": 2, "kind": "answer", "text": "no\u{9b}ne" },
        { "event": "end", "status": 0, "error": null },
    ]);
    assert_eq!(json!(events[2..]), rest);
    assert!(!stdout.contains('\u{9b}'));
}

#[test]
fn a_failed_run_ends_its_events_with_the_status() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::error(401, &format!("bad key {KEY}"))]));
    let run = Run::of(sandbox.asking(&server.base_url(), "hi").arg("--json").env("OPENAI_API_KEY", KEY));
    assert_eq!((run.status, &events(&run.stdout).last().unwrap()["status"]), (Some(1), &json!(1)));
    assert!(!format!("{run:?}").contains(KEY), "{run:?}");
}

#[test]
fn the_trace_goes_to_standard_error_and_shows_no_part_of_a_key() {
    let sandbox = Sandbox::new();
    sandbox.write("notes", &format!("{}{KEY}", "x".repeat(90)));
    let server =
        Server::scripted([Reply::tool_call("read_file", json!({ "file_path": "notes" })), Reply::answer("ok")]);
    let run = Run::of(sandbox.asking(&server.base_url(), "hi").arg("--trace-hooks").env("OPENAI_API_KEY", KEY));

    assert_eq!((run.status, &*run.stdout), (Some(0), "ok\n"));
    let line = |extension| run.stderr.lines().find(|line| line.contains(extension)).unwrap();
    assert!(line("Agent::system_prompt start 10 role").contains(r#"sections: [] -> ["You are"#));
    assert!(line("Agent::run_tool end 0 mask_keys").ends_with("holds a key)"));
    assert!(!run.stderr.contains(&KEY[..5]) && !server.requests()[1].body.to_string().contains(KEY));
}

#[cfg(target_os = "linux")]
#[test]
fn integration_callbacks_set_the_title_and_ring_at_a_terminal() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("ok")]));
    let mut script = Command::new("script");
    script.args([
        "-qec",
        r#""$BINARY" -p hi --model openai/x --base-url "$URL" --set notify_after_seconds=0"#,
        "/dev/null",
    ]);
    script.env_clear().envs([
        ("BINARY", env!("CARGO_BIN_EXE_hookpoint")),
        ("URL", &server.base_url()),
        ("TERM", "xterm"),
    ]);
    script.env("HOOKPOINT_CLAUDE_MANAGED_DIR", sandbox.home());

    let screen = Run::of(script.env("HOME", sandbox.home()).current_dir(sandbox.working_dir())).answer();
    assert!(screen.starts_with("\x1b[22;2t\x1b]2;hookpoint: working\x1b\\\x1b[23;2t\x07Finished after "), "{screen:?}");
    assert!(screen.ends_with("ok\r\n"), "{screen:?}");
}
