//! Stores that can't be used. Each error names the file, and nothing is harmed.

use std::fs;

use rusqlite::Connection;

use super::{attempt, session, store_path, tell};
use crate::support::Sandbox;

#[track_caller]
fn assert_refused_and_unchanged(sandbox: &Sandbox, cause: &str) {
    let path = store_path(sandbox);
    let before = fs::read(&path).unwrap();
    let (run, requests) = attempt(sandbox, &[], "Hi");
    assert!(requests.is_empty());
    let commands = [&["list"][..], &["export", "a"], &["delete", "a"]].map(|args| session(sandbox, args));
    for run in commands.into_iter().chain([run]) {
        run.assert_failed(1, &format!("{}: cannot open the store: {cause}", path.display()));
    }
    assert!(fs::read(&path).unwrap() == before, "the file changed");
}

fn execute(sandbox: &Sandbox, sql: &str) {
    Connection::open(store_path(sandbox)).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn a_newer_store_is_refused() {
    let sandbox = Sandbox::new();
    tell(&sandbox, &["--session", "a"], "Hi");
    execute(&sandbox, "PRAGMA user_version = 99");
    assert_refused_and_unchanged(&sandbox, "a newer release wrote it: its version is 99");
}

#[test]
fn a_file_that_is_no_store_is_refused() {
    let sandbox = Sandbox::new();
    for content in ["x", "my notes\n", &"my notes\n".repeat(1000)] {
        sandbox.write("../home/.hookpoint/hookpoint.db", content);
        assert_refused_and_unchanged(&sandbox, "file is not a database");
    }
    fs::remove_file(store_path(&sandbox)).unwrap();
    for sql in ["CREATE TABLE recipes (name)", "PRAGMA user_version = 1"] {
        execute(&sandbox, sql);
        assert_refused_and_unchanged(&sandbox, "it is another program's database");
    }
}

#[test]
fn a_damaged_message_stops_only_its_own_session() {
    let sandbox = Sandbox::new();
    tell(&sandbox, &["--session", "a"], "Hi");
    execute(&sandbox, "UPDATE messages SET message = '{' WHERE id = 1");
    let cause = "hookpoint.db: cannot read the session `a`: unreadable JSON";
    attempt(&sandbox, &["--session", "a"], "Hi").0.assert_failed(1, cause);
    tell(&sandbox, &["--session", "b"], "Hi");
    session(&sandbox, &["delete", "a"]).answer();
}

#[cfg(unix)]
mod full_disk {
    use std::process::{Command, Stdio};

    use serde_json::json;

    use super::*;
    use crate::support::{Reply, Run, Server, call, finish, text};

    /// Runs the session `a` with file sizes limited to `blocks` blocks of 512 bytes.
    fn run_with_room(sandbox: &Sandbox, blocks: u32, server: &Server) -> Run {
        let inner = sandbox.asking(&server.base_url(), "Cramped");
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"]);
        command.arg(inner.get_program()).args(inner.get_args()).args(["--session", "a", "--yes"]);
        command.env_clear().env("HOME", sandbox.home()).current_dir(sandbox.working_dir());
        command.env("HOOKPOINT_CLAUDE_MANAGED_DIR", sandbox.home());
        Run::of(command.stdin(Stdio::null()))
    }

    #[test]
    fn no_room_to_create_the_store() {
        for blocks in [0, 1, 4, 8, 16, 63, 64] {
            let sandbox = Sandbox::new();
            let run = run_with_room(&sandbox, blocks, &Server::scripted([]));
            run.assert_failed(1, &store_path(&sandbox).display().to_string());
            run.assert_failed(1, "full");
            assert_eq!(tell(&sandbox, &["--session", "a"], "Hi").said_by("user"), ["Hi"]);
        }
    }

    #[test]
    fn a_turn_that_cannot_be_saved_does_not_run() {
        let sandbox = Sandbox::new();
        tell(&sandbox, &["--session", "a"], "Before");
        let arguments = json!({ "command": ": > ran" }).to_string();
        let turn = Reply::stream([text(&"x".repeat(300_000)), call("one", "shell", &arguments), finish("tool_calls")]);
        let run = run_with_room(&sandbox, 256, &Server::scripted([turn]));
        run.assert_failed(1, "hookpoint.db: cannot save the session `a`: ");
        run.assert_failed(1, "full");
        assert!(!sandbox.working_dir().join("ran").exists());

        let request = tell(&sandbox, &["--session", "a"], "After");
        assert_eq!(request.said_by("user").join("\n\n"), "Before\n\nCramped\n\nAfter");
        assert_eq!(request.said_by("assistant"), ["Noted."]);
        let connection = Connection::open(store_path(&sandbox)).unwrap();
        assert_eq!(connection.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
    }
}
