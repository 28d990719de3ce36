use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{KEY, approved, assert_error, calling, content, result_with};
use crate::support::Sandbox;

/// Starts a child that keeps the pipe open and ignores SIGINT, SIGTERM and SIGHUP, and records its process id.
const BACKGROUND: &str = "(trap '' INT TERM HUP; exec sleep 600) & echo $! > id; mv id child";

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
fn a_child_that_left_the_group_does_not_hold_up_the_call() {
    let sandbox = Sandbox::new();
    let command = "setsid sh -c 'echo $$ > child; exec sleep 600' & until [ -s child ]; do sleep 0.01; done";
    assert_eq!(shell(&sandbox, command), "[Exit status 0.]");
    let child = content(&sandbox, "child").unwrap().trim().parse().unwrap();
    kill_process(Pid::from_raw(child).unwrap(), Signal::KILL).expect("it is still running");
}

#[test]
fn a_timeout_ends_the_whole_group_however_much_it_prints() {
    let sandbox = Sandbox::new();
    let result = approved(&sandbox, "shell", json!({ "command": format!("{BACKGROUND}; yes"), "timeout": 2 }));
    assert_error(&result, "y\n[Timed out after 2 s, and was ended.]");
    assert_child_ends(&sandbox);
}

#[test]
fn ctrl_c_and_sigterm_end_the_whole_group() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = Sandbox::new();
        let server = calling("shell", json!({ "command": format!("{BACKGROUND}; wait") }));
        let mut hookpoint =
            sandbox.asking(&server.base_url(), "Go").arg("--yes").stderr(Stdio::null()).spawn().unwrap();
        eventually(|| content(&sandbox, "child").is_some());
        kill_process(Pid::from_child(&hookpoint), signal).unwrap();
        assert_eq!(hookpoint.wait().unwrap().code(), Some(130));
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
