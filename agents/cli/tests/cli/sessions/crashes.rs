//! Runs that are interrupted or killed.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use super::{attempt, exported, saved, session, tell};
use crate::support::{Reply, Request, Run, Sandbox, Server, call, finish};

/// Starts the session `a` with three shell commands, and returns once the second is running.
/// That command ends when the file `hold` is removed, at the latest along with the sandbox.
fn run_until_second_call(sandbox: &Sandbox) -> Child {
    sandbox.write("hold", "");
    let hold = "i=0; while [ -e hold ] && [ $i -lt 1200 ]; do sleep 0.05; i=$((i + 1)); done";
    let shell = |id, then| call(id, "shell", &json!({ "command": format!("echo {id} >> ran; {then}") }).to_string());
    let calls = [shell("one", "echo first"), shell("two", hold), shell("three", "true"), finish("tool_calls")];
    let server = Server::scripted([Reply::stream(calls)]);
    let child = spawn(sandbox.asking(&server.base_url(), "Go").args(["--session", "a", "--yes"]));
    wait_until(|| ran(sandbox) == "one\ntwo\n");
    child
}

fn spawn(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn ran(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.working_dir().join("ran")).unwrap_or_default()
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let mut pauses = (0..6000).map(|_| thread::sleep(Duration::from_millis(10)));
    assert!(pauses.any(|()| condition()), "it never happened");
}

/// Checks that each call is followed by its one result, and returns the ids.
#[track_caller]
fn answered_calls(request: &Request) -> Vec<&str> {
    let mut messages = request.body["messages"].as_array().unwrap().iter();
    let mut ids = Vec::new();
    while let Some(message) = messages.next() {
        assert_ne!(message["role"], "tool", "a result without a call in {}", request.body);
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            assert_eq!(messages.next().unwrap()["tool_call_id"], call["id"], "{}", request.body);
            ids.push(call["id"].as_str().unwrap());
        }
    }
    ids
}

fn assert_resumes_with_one_result_each(sandbox: &Sandbox) {
    // Twice, so that a repair that repeats itself shows.
    for _ in 0..2 {
        let request = tell(sandbox, &["--session", "a", "--yes"], "Go on");
        assert_eq!(answered_calls(&request), ["one", "two", "three"]);
        let results = request.said_by("tool");
        for (result, expected) in results.iter().zip(["first", "may or may not", "did not run"]) {
            assert!(result.contains(expected), "{results:?}");
        }
    }
    assert_eq!(saved(&exported(sandbox, "a"), "tool", "call_id"), ["one", "two", "three"]);
    assert_eq!(ran(sandbox), "one\ntwo\n");
}

#[test]
fn ctrl_c_during_the_second_of_three_calls() {
    let sandbox = Sandbox::new();
    let child = run_until_second_call(&sandbox);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    Run::from(child.wait_with_output().unwrap()).assert_failed(130, "interrupted");
    assert_resumes_with_one_result_each(&sandbox);
}

#[test]
fn a_kill_during_the_second_of_three_calls_leaves_no_lock() {
    let sandbox = Sandbox::new();
    let mut child = run_until_second_call(&sandbox);
    attempt(&sandbox, &["--session", "a"], "Me too").0.assert_failed(1, "in use");
    session(&sandbox, &["delete", "a"]).assert_failed(1, "in use");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_resumes_with_one_result_each(&sandbox);
}

/// Starts a run of four turns of two calls each, and an answer.
fn start_long_run(sandbox: &Sandbox, round: usize) -> (Child, Server) {
    let turns = (0..4).map(|turn| {
        let read = |index| {
            let name = format!("{round}-{turn}-{index}");
            sandbox.write(&name, &format!("{name}\n").repeat(200));
            call(&name, "read_file", &json!({ "file_path": name }).to_string())
        };
        Reply::stream([read(0), read(1), finish("tool_calls")])
    });
    let server = Server::scripted(turns.chain([Reply::answer(&format!("Answer {round}"))]));
    (spawn(sandbox.asking(&server.base_url(), &format!("Round {round}")).args(["--session", "a"])), server)
}

fn history(request: &Request) -> &[Value] {
    &request.body["messages"].as_array().unwrap()[1..]
}

#[test]
fn a_hundred_kills_at_random_moments_lose_no_finished_turn() {
    // The duration of a run is only used to spread out the kills. Nothing is asserted about it.
    let mut sandbox = Sandbox::new();
    let (child, _server) = start_long_run(&sandbox, 0);
    let started = Instant::now();
    Run::from(child.wait_with_output().unwrap()).answer();
    let mut span = started.elapsed();

    let mut random = fastrand::Rng::with_seed(4);
    let (mut kills, mut previous) = (0, Vec::new());
    for round in 1..=1000 {
        // Some kills must fall while the store is being created.
        if round % 4 == 1 {
            (sandbox, previous) = (Sandbox::new(), Vec::new());
        }
        let (mut child, server) = start_long_run(&sandbox, round);
        thread::sleep(span.mul_f64(random.f64()));
        child.kill().unwrap();
        let run = Run::from(child.wait_with_output().unwrap());
        assert!(matches!(run.status, None | Some(0)), "round {round}: {run:?}");

        let resumed = tell(&sandbox, &["--session", "a"], "Go on");
        answered_calls(&resumed);
        assert!(history(&resumed).starts_with(&previous), "round {round} lost an earlier round");
        if let Some(last) = server.requests().last() {
            assert!(history(&resumed).starts_with(history(last)), "round {round} lost what the model had read");
        }
        if !run.stdout.is_empty() {
            assert_eq!(resumed.said_by("assistant").last(), Some(&run.stdout.trim()), "round {round}");
        }
        previous = history(&resumed).to_vec();

        // The span follows the machine's load, so that most kills fall inside a run.
        span = span.mul_f64(if run.status.is_some() { 0.8 } else { 1.03 });
        kills += u32::from(run.status.is_none());
        if kills == 100 {
            break;
        }
    }
    assert_eq!(kills, 100);
}
