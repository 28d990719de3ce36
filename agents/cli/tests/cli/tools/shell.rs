use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{KEY, approved, assert_error, calling, content, result_with};
use crate::support::{Reply, Sandbox, Server};

/// Starts a child that keeps the pipe open and ignores SIGINT, SIGTERM and SIGHUP, and records its process id.
/// The child has a process group of its own, as it would under `timeout`.
const BACKGROUND: &str = "set -m; (trap '' INT TERM HUP; exec sleep 600) & echo $! > id; set +m; mv id child";

fn shell(sandbox: &Sandbox, command: &str) -> String {
    approved(sandbox, "shell", json!({ "command": command }))
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

#[track_caller]
fn assert_child_ends(sandbox: &Sandbox) {
    let child = content(sandbox, "child").unwrap();
    eventually(|| {
        let state = Command::new("ps").args(["-o", "stat=", "-p", child.trim()]).output().unwrap().stdout;
        matches!(state.trim_ascii(), [] | [b'Z', ..])
    });
}

#[test]
fn both_streams_come_in_order_with_the_status() {
    let sandbox = Sandbox::new();
    assert_eq!(shell(&sandbox, "echo 1; echo 2 >&2; printf '3\\377'; exit 7"), "1\n2\n3\u{fffd}\n[Exit status 7.]");
    assert_eq!(shell(&sandbox, "kill -9 $$"), "[Ended by signal: 9 (SIGKILL).]");
    sandbox.write("sub/a", "text");
    assert_eq!(approved(&sandbox, "shell", json!({ "command": "cat a", "cwd": "sub" })), "text\n[Exit status 0.]");
    assert_error(&approved(&sandbox, "shell", json!({ "command": "true", "cwd": "none" })), "project/none`: ");
    assert_error(&approved(&sandbox, "shell", json!({ "command": "true", "timeout": u64::MAX })), "from 1 to 3600");
}

#[test]
fn keys_are_not_in_the_environment() {
    let command = json!({ "command": "echo ${OPENAI_API_KEY+a} ${COPY+b} ${HEADER+c} ${OTHER+d}" });
    let result = result_with(&Sandbox::new(), "shell", command, |hookpoint| {
        let header = format!("Bearer {KEY}");
        hookpoint.arg("--yes").envs([("OPENAI_API_KEY", KEY), ("COPY", KEY), ("HEADER", &header), ("OTHER", "x")])
    });
    assert_eq!(result, "d\n[Exit status 0.]");
}

#[test]
fn long_output_keeps_its_ends_and_no_part_of_a_key() {
    let sandbox = Sandbox::new();
    sandbox.write("key", KEY);
    let result = shell(&sandbox, "echo first; yes $(cat key) | head -n 1000000; echo last");
    assert!(result.starts_with("first\n") && result.ends_with("\nlast\n[Exit status 0.]"), "{result}");
    assert!(result.contains("[Cut: these are the two ends of 30000011 bytes.]") && result.len() < 33_000);
    assert!(!result.contains("sk-") && !result.contains(['Q', 'Z']), "{result}");
}

#[test]
fn a_background_child_does_not_hold_up_the_call_or_outlive_it() {
    let sandbox = Sandbox::new();
    assert_eq!(shell(&sandbox, &format!("{BACKGROUND}; echo started")), "started\n[Exit status 0.]");
    assert_child_ends(&sandbox);
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_left_the_session_does_not_hold_up_the_call() {
    let sandbox = Sandbox::new();
    let command = "setsid sh -c 'echo $$ > child; exec sleep 600' & until [ -s child ]; do sleep 0.01; done";
    assert_eq!(shell(&sandbox, command), "[Exit status 0.]");
    let child = content(&sandbox, "child").unwrap().trim().parse().unwrap();
    kill_process(Pid::from_raw(child).unwrap(), Signal::KILL).expect("it is still running");
}

#[test]
fn a_timeout_ends_every_process_however_much_it_prints() {
    let sandbox = Sandbox::new();
    let result = approved(&sandbox, "shell", json!({ "command": format!("{BACKGROUND}; yes"), "timeout": 2 }));
    assert_error(&result, "y\n[Timed out after 2 s, and was ended.]");
    assert_child_ends(&sandbox);
}

#[test]
fn every_process_ends_whatever_signal_ends_the_agent() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL] {
        let sandbox = Sandbox::new();
        let server = calling("shell", json!({ "command": format!("{BACKGROUND}; wait") }));
        let mut hookpoint =
            sandbox.asking(&server.base_url(), "Go").arg("--yes").stderr(Stdio::null()).spawn().unwrap();
        eventually(|| content(&sandbox, "child").is_some());
        kill_process(Pid::from_child(&hookpoint), signal).unwrap();
        assert_eq!(hookpoint.wait().unwrap().code(), (signal != Signal::KILL).then_some(130));
        assert_child_ends(&sandbox);
    }
}

#[test]
fn a_background_command_is_started_read_and_stopped_and_ends_with_the_agent() {
    let start = |command| ("shell", json!({ "command": command, "background": true }));
    let look = |arguments| ("background_command", arguments);
    let calls = [
        start("echo early; touch ready; sleep 600"),
        start("echo $$ > pid; exec sleep 600"),
        start("echo brief; exit 4"),
        crate::plugins::shell("until [ -e ready -a -s pid ]; do sleep 0.05; done"),
        look(json!({ "id": 1 })),
        look(json!({ "id": 1, "stop": true })),
        look(json!({ "id": 3, "wait": 60 })),
        look(json!({ "id": 9 })),
    ];
    let sandbox = Sandbox::new();
    let read = crate::plugins::results(&sandbox, &["--yes"], calls);
    assert_eq!(read[0], "[Running in the background, with the id 1.]");
    assert_eq!(read[4..7], ["early\n[Still running.]", "[Stopped.]", "brief\n[Exit status 4.]"]);
    assert_error(&read[7], "there is no background command 9");
    let pid = rustix::process::Pid::from_raw(sandbox.read("pid").unwrap().trim().parse().unwrap()).unwrap();
    crate::support::eventually(|| rustix::process::test_kill_process(pid).is_err());
}

#[test]
fn what_runs_under_timeout_in_the_background_ends_with_the_agent() {
    let sandbox = Sandbox::new();
    let command = "timeout 600 sh -c 'echo $$ > id; mv id child; exec sleep 600' 2>&1 | tail -5";
    let calls = [
        ("shell", json!({ "command": command, "background": true })),
        crate::plugins::shell("until [ -e child ]; do sleep 0.05; done"),
    ];
    crate::plugins::results(&sandbox, &["--yes"], calls);
    assert_child_ends(&sandbox);
}

#[test]
fn the_user_and_the_model_are_told_once_that_a_background_command_has_failed() {
    let sandbox = Sandbox::new();
    let start = |command| Reply::tool_call("shell", json!({ "command": command, "background": true }));
    let wait = "until grep -q 'has failed' errors; do sleep 0.05; done";
    let server = Server::scripted([
        start("true"),
        start("exit 4"),
        Reply::tool_call("shell", json!({ "command": wait })),
        Reply::tool_call("shell", json!({ "command": "true" })),
        Reply::answer("Done."),
    ]);
    let errors = std::fs::File::create(sandbox.working_dir().join("errors")).unwrap();
    let mut hookpoint = sandbox.asking(&server.base_url(), "Go");
    assert!(hookpoint.arg("--yes").stdout(Stdio::null()).stderr(errors).status().unwrap().success());

    let failure = "The background command 2, `exit 4`, has failed. [Exit status 4.]";
    let shown = content(&sandbox, "errors").unwrap();
    assert_eq!(shown.matches("The background command").count(), 1, "{shown}");
    assert!(shown.contains(failure), "{shown}");
    let note = format!("{failure} Read its output with `background_command`.");
    assert_eq!(server.requests().last().unwrap().said_by("user"), ["Go", note.as_str()]);
}
