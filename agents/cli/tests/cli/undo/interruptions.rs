//! `/undo` after the agent was interrupted or killed.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{EDITING, copy_named_in, say};
use crate::permissions::create;
use crate::plugins::{asking, hookpoint, results, trust};
use crate::support::{Reply, Sandbox, Server};
use crate::tools::stale::{delete, read, replace};

const ROUNDS: usize = 30;
/// Rewrites the edited file in two steps, as a formatter does.
const FORMATTER: &str = r#"file=$(sed 's/.*"file_path": *"\([^"]*\)".*/\1/'); text=$(cat "$file") || exit 0
    : > "$file"; sleep 0.01; printf '%s\nformatted\n' "$text" > "$file"; sleep 0.01"#;

fn with_hook(command: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let hooks = json!([{ "matcher": "Edit|MultiEdit|Write", "hooks": [{ "type": "command", "command": command }] }]);
    sandbox.write(".claude/settings.json", &json!({ "hooks": { "PostToolUse": hooks } }).to_string());
    trust(&sandbox, ".claude/settings.json");
    sandbox
}

/// Runs `command` through a shell script, which gets it as `"$@"`.
fn wrapped(script: &str, command: &Command) -> Command {
    let mut wrapper = Command::new("/bin/sh");
    wrapper.args(["-c", script, "sh"]).arg(command.get_program()).args(command.get_args());
    wrapper.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapper.current_dir(command.get_current_dir().unwrap());
    wrapper.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    wrapper
}

/// The text of each file in the working directory, by name.
fn files(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let entries = sandbox.working_dir().read_dir().unwrap().flatten().filter(|entry| entry.path().is_file());
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())).collect()
}

fn bad_calls() -> [(&'static str, Value); 5] {
    [create("a", "bad\n"), replace("b", "old", "bad"), create("new", "bad\n"), delete("c"), create("a", "worse\n")]
}

#[test]
fn after_a_signal_at_a_random_moment_undo_takes_back_exactly_the_last_messages_edits() {
    let sandbox = with_hook(FORMATTER);
    ["a", "b", "c"].iter().for_each(|path| sandbox.write(path, "old\n"));
    let original = files(&sandbox);
    let mut random = fastrand::Rng::with_seed(26);
    let mut rounds_with_edits = 0;
    for round in 0..ROUNDS {
        results(&sandbox, &EDITING, [read("a"), read("c"), create("a", "good\n")]);
        let good = files(&sandbox);
        assert_eq!(good["a"], "good\nformatted\n");

        let (sender, requests) = mpsc::channel();
        let mut calls = bad_calls().into_iter();
        let server = Server::new(move |_| {
            let _ = sender.send(Instant::now());
            calls.next().map_or_else(|| Reply::answer("Done."), |(tool, arguments)| Reply::tool_call(tool, arguments))
        });
        // Hooks inherit the extra descriptor, so the wait for the output also outlasts a hook that outlives a kill.
        let agent = wrapped(r#"exec "$@" 3>&1"#, asking(&sandbox, &server, "Spoil it").args(EDITING)).spawn().unwrap();
        // The time that a call takes is only used to spread out the signals. Nothing is asserted about it.
        let times = Vec::from_iter(requests.iter().take(random.usize(1..=bad_calls().len())));
        let span = match times[..] {
            [first, second, ..] => second - first,
            _ => std::time::Duration::from_millis(50),
        };
        thread::sleep(span.mul_f64(random.f64()));
        let signal = [Signal::KILL, Signal::INT, Signal::KILL, Signal::TERM][round % 4];
        kill_process(Pid::from_child(&agent), signal).unwrap();
        agent.wait_with_output().unwrap();

        let mut spoilt = files(&sandbox);
        spoilt.retain(|name, _| !name.starts_with(".hookpoint-edit-"));
        if spoilt != good {
            rounds_with_edits += 1;
            let report = say(&sandbox, "/undo");
            assert_eq!(files(&sandbox), good, "round {round}, from {spoilt:?}: {report}");
        }
        let report = say(&sandbox, "/undo");
        assert_eq!(files(&sandbox), original, "round {round}, from {spoilt:?}: {report}");
    }
    assert!(rounds_with_edits > ROUNDS / 2, "{rounds_with_edits}");
    assert_eq!(say(&sandbox, "/undo"), "There is no edit to undo.\n");
}

/// Has the model write `a`, in a project whose hook then sends the agent `signal`. The user then adds a line.
fn signalled_in_a_hook(signal: &str) -> Sandbox {
    let sandbox = with_hook(&format!("kill -{signal} $(cat ../pid); sleep 2"));
    let (tool, arguments) = create("a", "bad\n");
    let server = Server::scripted([Reply::tool_call(tool, arguments)]);
    let mut agent = wrapped(r#"echo $$ > ../pid; exec "$@""#, asking(&sandbox, &server, "Go").args(EDITING));
    assert!(!agent.output().unwrap().status.success());
    assert_eq!(sandbox.read("a").unwrap(), "bad\n");
    sandbox.write("a", "bad\nmine\n");
    sandbox
}

#[test]
fn what_the_user_writes_after_an_interruption_is_left_and_after_a_kill_is_copied() {
    assert!(say(&signalled_in_a_hook("INT"), "/undo").starts_with("Left a as it is"));
    assert_eq!(copy_named_in(&say(&signalled_in_a_hook("KILL"), "/undo")), "bad\nmine\n");
}

#[test]
fn an_undo_that_is_killed_leaves_no_temporary_file_and_can_be_run_again() {
    let sandbox = Sandbox::new();
    sandbox.write("a", &"x\n".repeat(3 << 20));
    let original = files(&sandbox);
    results(&sandbox, &EDITING, [create("b", "good\n")]);
    results(&sandbox, &EDITING, [("read_file", json!({ "file_path": "a", "num_lines": 1 })), delete("a")]);

    // The limit on a file's size kills the process in the middle of its write.
    let undo = hookpoint(&sandbox, &["--session", "s", "-p", "/undo"]);
    assert_eq!(wrapped(r#"ulimit -c 0; ulimit -f 4096; exec "$@""#, &undo).output().unwrap().status.code(), None);
    assert!(files(&sandbox).keys().any(|name| name.starts_with(".hookpoint-edit-")));

    assert_eq!(say(&sandbox, "/undo"), "Restored a.\n");
    assert_eq!(say(&sandbox, "/undo"), "Removed b.\n");
    assert!(files(&sandbox) == original);
}
