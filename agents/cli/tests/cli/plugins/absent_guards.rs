//! Runs in which a plugin's guard would be absent.

use std::os::unix::fs::symlink;

use super::gate::trust;
use super::*;
use crate::support::Pty;

const GUARD: &str = "from hookpoint import Fail, register_callback\n\
    def guard(tool_args):\n    if 'secret' in str(tool_args): raise Fail('guarded')\n\
    register_callback('pre_tool_call', guard, guard=True)\n";
const PROJECTS: &str = ".hookpoint/plugins/a/register_callbacks.py";
const USERS: &str = "../home/.hookpoint/plugins/a/register_callbacks.py";
const NOT_SENT: &str = "nothing is sent to a model until this is dealt with";

fn with_trusted_guard() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECTS, GUARD);
    trust(&sandbox, "a");
    sandbox
}

fn add_a_line(sandbox: &Sandbox) {
    sandbox.write(PROJECTS, &format!("{GUARD}\n"));
}

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    fs::rename(sandbox.working_dir().join(from), sandbox.working_dir().join(to)).unwrap();
}

fn dangle(sandbox: &Sandbox, path: &str) {
    symlink("nowhere", sandbox.working_dir().join(path)).unwrap();
}

fn running(command: &str) -> Reply {
    Reply::tool_call("shell", json!({ "command": command }))
}

fn chatting(sandbox: &Sandbox, server: &Server) -> Command {
    hookpoint(sandbox, &["--model", "openai/x", "--base-url", &server.base_url(), "--set", "notify_after_seconds=9999"])
}

#[test]
fn with_yes_a_run_refuses_to_start_and_check_fails_until_the_plugin_is_dealt_with() {
    type Damage = fn(&Sandbox);
    let cases: [(Damage, &str, &[&str]); 4] = [
        (add_a_line, "has changed", &["trust", "revoke", "disable"]),
        (|sandbox| dangle(sandbox, ".hookpoint/plugins/a/link"), "symlinks", &["revoke", "disable"]),
        (|sandbox| rename(sandbox, ".hookpoint/plugins/a", "away"), "is gone", &["revoke", "disable"]),
        (|sandbox| rename(sandbox, ".hookpoint", "away"), "is gone", &["revoke", "disable"]),
    ];
    for (damage, cause, ways_out) in cases {
        for way_out in ways_out {
            let (sandbox, server) = (with_trusted_guard(), Server::new(|_| Reply::answer("Done")));
            damage(&sandbox);
            let refused = Run::of(asking(&sandbox, &server, "Go").arg("--yes"));
            refused.assert_failed(2, cause);
            refused.assert_failed(2, &format!("`hookpoint plugins {way_out} a`"));
            assert_eq!(refused.stderr.contains("plugins trust"), ways_out.contains(&"trust"));
            let checked = run(&sandbox, &["check"]);
            assert!(checked.status == Some(2) && checked.stdout.contains(cause), "{checked:?}");
            assert!(server.requests().is_empty());

            match *way_out {
                "trust" => trust(&sandbox, "a"),
                other => drop(run(&sandbox, &["plugins", other, "a"]).answer()),
            }
            assert_eq!(Run::of(asking(&sandbox, &server, "Go").arg("--yes")).stdout, "Done\n");
            assert_eq!(run(&sandbox, &["check"]).stdout, "No faults.\n");
        }
    }
}

#[test]
fn a_plugin_that_is_revoked_while_the_whole_folder_is_gone_comes_back_untrusted() {
    let sandbox = with_trusted_guard();
    rename(&sandbox, ".hookpoint", "away");
    assert!(run(&sandbox, &["plugins", "list"]).answer().contains("a     project  missing"));
    run(&sandbox, &["plugins", "revoke", "a"]).answer();
    rename(&sandbox, "away", ".hookpoint");
    assert_eq!(listed(&sandbox, "status"), ["untrusted"]);
}

#[test]
fn a_damaged_trust_store_or_disabled_list_stops_a_run_and_fails_check() {
    for file in ["trusted_plugins.json", "disabled_plugins.json"] {
        let (sandbox, server) = (with_trusted_guard(), Server::scripted([]));
        sandbox.write(&format!("../home/.hookpoint/{file}"), "{");
        Run::of(asking(&sandbox, &server, "Go").arg("--yes")).assert_failed(2, file);
        assert_eq!(run(&sandbox, &["check"]).status, Some(2));
    }
}

#[test]
fn with_yes_a_terminal_is_refused_too() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([]));
    sandbox.write(USERS, "def (");
    for mut command in [asking(&sandbox, &server, "Go"), chatting(&sandbox, &server)] {
        let refused = Run::of(&mut at_a_terminal(command.arg("--yes")));
        assert!(refused.status == Some(2) && refused.stdout.contains("SyntaxError"), "{refused:?}");
    }
}

#[test]
fn without_yes_a_command_runs_but_neither_a_message_nor_a_summary_is_sent() {
    let (sandbox, server) = (with_trusted_guard(), Server::new(|_| Reply::answer("Done")));
    let say = |line| Run::of(asking(&sandbox, &server, line).args(["--session", "s"]));
    say("First").answer();
    sandbox.write(".hookpoint/plugins/a/README.md", "New");
    for line in ["Unguarded", "/compact"] {
        let run = say(line);
        assert!(run.status == Some(2) && run.stderr.contains(NOT_SENT), "{run:?}");
    }
    assert!(say("/plugins").stdout.contains("changed"));
    assert_eq!(server.requests().len(), 1);

    trust(&sandbox, "a");
    say("Last").answer();
    assert_eq!(server.requests()[1].said_by("user"), ["First", "Last"]);
}

#[test]
fn a_task_does_not_run_and_a_scheduler_does_not_start() {
    let (sandbox, server) = (with_trusted_guard(), Server::scripted([]));
    let add = ["task", "add", "t", "--prompt", "Go", "--model", "openai/x", "--base-url", &server.base_url()];
    assert_eq!(run(&sandbox, &add).status, Some(0));
    add_a_line(&sandbox);
    run(&sandbox, &["task", "run", "t"]).assert_failed(1, "has changed since it was trusted");
    assert!(server.requests().is_empty());

    sandbox.write(USERS, "def (");
    let refused = Run::of(&mut at_a_terminal(&hookpoint(&sandbox, &["scheduler", "--once"])));
    assert!(refused.status == Some(2) && refused.stdout.contains("SyntaxError"), "{refused:?}");
}

#[test]
fn at_a_terminal_nothing_is_sent_until_a_broken_plugin_is_dealt_with() {
    let sandbox = Sandbox::new();
    sandbox.write(USERS, &format!("import absent\n{GUARD}"));
    let server = Server::scripted([running("touch ran"), Reply::answer("Two")]);
    let pty = Pty::start(&chatting(&sandbox, &server));
    assert!(pty.run("Go").contains("ModuleNotFoundError") && server.requests().is_empty());

    pty.run("/plugins disable a");
    pty.enter("Again");
    pty.answer("y");
    pty.shows("Two");
    assert!(sandbox.working_dir().join("ran").exists());
}

#[test]
fn always_does_not_outlast_a_guard() {
    let sandbox = with_trusted_guard();
    let server =
        Server::scripted([running("true"), Reply::answer("One"), running("touch secret"), Reply::answer("Two")]);
    let pty = Pty::start(&chatting(&sandbox, &server));
    pty.enter("Go");
    pty.answer("a");
    pty.shows("One");
    rename(&sandbox, ".hookpoint", "away");
    assert!(pty.run("/plugins").contains("`a` is gone, so it is unloaded"));
    assert!(pty.run("Again").contains(NOT_SENT));
    assert!(server.requests().len() == 2 && !sandbox.working_dir().join("secret").exists());
}

#[test]
fn a_plugin_that_breaks_during_a_run_stops_the_tools_and_requests_of_a_sub_agent_too() {
    let sandbox = Sandbox::new();
    sandbox.write(USERS, "");
    let (plugin, log) = (sandbox.working_dir().join(USERS), sandbox.home().join("log"));
    let (stderr, mut requests) = (fs::File::create(&log).unwrap(), 0);
    let server = Server::new(move |_| {
        requests += 1;
        match requests {
            1 => Reply::tool_call("invoke_agent", json!({ "agent_name": "coding", "prompt": "part" })),
            2 => {
                fs::write(&plugin, format!("{GUARD}def (")).unwrap();
                eventually(|| fs::read_to_string(&log).unwrap().contains("SyntaxError"));
                running("touch secret")
            }
            _ => Reply::answer("Done"),
        }
    });
    let run = Run::of(asking(&sandbox, &server, "Go").arg("--yes").stderr(stderr));
    assert_eq!((run.status, server.requests().len()), (Some(2), 2));
    assert!(!sandbox.working_dir().join("secret").exists());
}

#[test]
fn an_editors_lock_file_and_a_projects_plugin_of_its_name_leave_the_users_guard_on() {
    let sandbox = Sandbox::new();
    sandbox.write(USERS, GUARD);
    dangle(&sandbox, &format!("{USER}/a/.#register_callbacks.py"));
    assert_eq!(results(&sandbox, &["--yes"], [shell("touch secret")]), ["Error: guarded"]);

    sandbox.write(PROJECTS, "");
    trust(&sandbox, "a");
    assert_eq!(results(&sandbox, &["--yes"], [shell("touch secret")]), ["Error: guarded"]);
}

#[test]
fn what_cannot_be_trusted_gets_one_line_that_does_not_say_to_trust_it() {
    let sandbox = Sandbox::new();
    sandbox.write("servers.json", "{}");
    sandbox.write(".hookpoint/.keep", "");
    symlink("../servers.json", sandbox.working_dir().join(".hookpoint/mcp_servers.json")).unwrap();
    let said = run(&sandbox, &["prompt"]).stderr;
    assert!(said.lines().count() == 1 && said.contains("symlink") && !said.contains("plugins trust"), "{said}");
    assert!(!Pty::start(&hookpoint(&sandbox, &[])).run("/plugins").contains("review"));
}
