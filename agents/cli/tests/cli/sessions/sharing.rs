//! Several processes, and other users.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use hookpoint_agent::{Message, Store};

use super::{attempt, exported, listed, saved, session, store_path, tell};
use crate::support::{Reply, Run, Sandbox, Server};

fn run_at_once(sandbox: &Sandbox, args: &[&str]) -> Vec<Run> {
    let server = Server::new(|_| Reply::answer("Noted."));
    let mut children = Vec::from_iter((0..16).map(|_| {
        let mut command = sandbox.asking(&server.base_url(), "Hi");
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }));
    // Each process waits for the end of its input, so closing the pipes starts them together.
    children.iter_mut().for_each(|child| child.stdin = None);
    children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect()
}

#[test]
fn a_session_in_use_can_be_read_but_not_resumed_or_deleted() {
    let sandbox = Sandbox::new();
    let store = Store::open(store_path(&sandbox).parent().unwrap()).unwrap();
    let mut held = store.session("a", &sandbox.working_dir()).unwrap();
    held.append(Message::user("Mine")).unwrap();

    for args in [&["--session", "a"][..], &["--continue"]] {
        let (run, requests) = attempt(&sandbox, args, "Me too");
        run.assert_failed(1, "the session `a` is in use by another run");
        assert!(requests.is_empty());
    }
    session(&sandbox, &["delete", "a"]).assert_failed(1, "the session `a` is in use by another run");
    assert!(store.session("a", &sandbox.working_dir()).is_err());
    assert_eq!(saved(&exported(&sandbox, "a"), "user", "text"), ["Mine"]);
    tell(&sandbox, &["--session", "b"], "Another");

    drop(held);
    session(&sandbox, &["delete", "a"]).answer();
    assert_eq!(fs::read_dir(store_path(&sandbox).with_file_name("locks")).unwrap().count(), 0);
}

#[test]
fn many_processes_open_a_fresh_store_at_once() {
    for _ in 0..5 {
        let sandbox = Sandbox::new();
        for run in run_at_once(&sandbox, &[]) {
            assert_eq!(run.answer(), "Noted.\n");
        }
        assert_eq!(listed(&sandbox).len(), 16);
    }
}

#[test]
fn processes_that_race_for_a_session_never_interleave() {
    let sandbox = Sandbox::new();
    let runs = (0..3).flat_map(|_| run_at_once(&sandbox, &["--session", "a"]));
    let (won, lost): (Vec<_>, Vec<_>) = runs.partition(|run| run.status == Some(0));
    lost.iter().for_each(|run| run.assert_failed(1, "in use"));

    let export = exported(&sandbox, "a");
    let roles = Vec::from_iter(export["messages"].as_array().unwrap().iter().map(|message| &message["role"]));
    assert_eq!(roles, ["user", "assistant"].repeat(won.len()));
}

#[test]
fn the_store_and_its_side_files_are_for_their_owner_only() {
    let sandbox = Sandbox::new();
    let folder = store_path(&sandbox).parent().unwrap().to_owned();
    let _open = Store::open(&folder).unwrap();
    let files = ["hookpoint.db", "hookpoint.db-wal", "hookpoint.db-shm"].map(|name| folder.join(name));
    let modes = || files.each_ref().map(|file| file.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes(), [0o600; 3]);

    files.iter().for_each(|file| fs::set_permissions(file, Permissions::from_mode(0o644)).unwrap());
    tell(&sandbox, &[], "Hi");
    assert_eq!(modes(), [0o600; 3]);
}
