//! Each release's user folder and project, as that release wrote them, open in this one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::lists::released;
use crate::support::{Reply, Run, Sandbox, Server};

/// Where the files were made.
const PROJECT: &str = "/srv/shop";

fn each_release(test: impl Fn(&Sandbox, &Path)) {
    let releases: Vec<PathBuf> = fs::read_dir(released("stored")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let sandbox = Sandbox::new();
        let (user, project) = (sandbox.home().join(".hookpoint"), sandbox.working_dir());
        for (from, to) in [("user", user.clone()), ("project", project.join(".hookpoint"))] {
            assert!(Command::new("cp").arg("-R").args([release.join(from), to]).status().unwrap().success());
        }
        let trust = fs::read_to_string(user.join("trusted_plugins.json")).unwrap();
        fs::write(user.join("trusted_plugins.json"), trust.replace(PROJECT, project.to_str().unwrap())).unwrap();
        test(&sandbox, &release);
    }
}

fn output(sandbox: &Sandbox, arguments: &[&str]) -> String {
    Run::of(sandbox.command().env("PATH", std::env::var_os("PATH").unwrap()).args(arguments)).answer()
}

/// Objects may have gained fields.
fn is_within(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| is_within(then, now)))
        }
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| is_within(then, now))
        }
        _ => then == now,
    }
}

#[test]
fn sessions_tasks_and_trust_read_as_they_did() {
    each_release(|sandbox, release| {
        let expected: Value = serde_json::from_slice(&fs::read(release.join("output.json")).unwrap()).unwrap();
        for (command, then) in expected.as_object().unwrap() {
            let now = serde_json::from_str(&output(sandbox, &Vec::from_iter(command.split(' ')))).unwrap();
            assert!(is_within(then, &now), "`{command}` gave\n{then}\nand now gives\n{now}");
        }
    });
}

#[test]
fn its_settings_agents_and_plugins_have_no_fault_and_take_effect() {
    each_release(|sandbox, _| {
        assert_eq!(output(sandbox, &["check"]), "No faults.\n");
        assert_eq!(output(sandbox, &["-p", "/set max_iterations"]), "max_iterations  50\n");
        assert_eq!(output(sandbox, &["-p", "/stock apples"]), "apples: 3\n");
        assert!(output(sandbox, &["prompt", "--agent=clerk"]).contains("Prices are in euros."));
    });
}

#[test]
fn its_recording_plays_and_its_session_goes_on() {
    each_release(|sandbox, release| {
        sandbox.write("prices.txt", "apples 2\n");
        let model = format!("--model=replay/{}", release.join("recording.jsonl").display());
        let events = output(sandbox, &[&model, "--agent=clerk", "--json", "-p", "What do apples cost?"]);
        assert!(events.contains("apples 2") && events.contains(r#""kind":"answer","text":"Two euros.""#), "{events}");

        let server = Server::scripted([Reply::answer("Yes.")]);
        output(sandbox, &["--session=prices", "--model=openai/x", "--base-url", &server.base_url(), "-p", "Sure?"]);
        let request = &server.requests()[0];
        assert!(request.said_by("system")[0].starts_with("You run the till."));
        assert!(request.said_by("user")[0].contains("Apples cost two euros."));
        assert_eq!(request.said_by("assistant"), ["There are none."]);
    });
}

#[test]
fn its_store_is_upgraded_to_the_version_that_an_older_release_refuses() {
    each_release(|sandbox, _| {
        output(sandbox, &["session", "list"]);
        let store = rusqlite::Connection::open(sandbox.home().join(".hookpoint/hookpoint.db")).unwrap();
        assert_eq!(store.query_row("PRAGMA user_version", [], |row| row.get(0)), Ok(3));
    });
}
