//! Ctrl-C, and the ways to quit.

use rustix::process::{Pid, Signal, test_kill_process};

use super::*;

fn sleeper() -> Reply {
    shell("echo $$ > pid; exec sleep 600")
}

fn sleeper_pid(sandbox: &Sandbox) -> Pid {
    let pid = || Pid::from_raw(content(sandbox, "pid")?.trim().parse().ok()?);
    eventually(|| pid().is_some());
    pid().unwrap()
}

#[test]
fn ctrl_c_stops_a_stream_and_keeps_what_was_shown() {
    let (sandbox, model) = (Sandbox::new(), Puppet::new());
    let pty = Pty::start(&chatting(&sandbox, &model.base_url()));
    pty.enter("Go");
    let endless = model.asked();
    endless.send(text("So far"));
    pty.shows("So far");
    pty.press(CTRL_C);
    pty.enter("Stop that");
    let speech = model.asked();
    speech.send(text("Stopped."));
    speech.end("stop");
    assert_once(&pty.prompt(), "So far\n■ Interrupted. Say what to do instead.\n\n> Stop that\n\nStopped.\n");
}

#[test]
fn ctrl_c_at_a_question_runs_nothing_and_the_next_line_steers() {
    let (sandbox, server, pty) = chat([shell("touch a"), Reply::answer("Steered.")]);
    pty.enter("Go");
    pty.question();
    pty.press("y");
    pty.shows("lways: y");
    pty.press(CTRL_C);
    assert_once(&pty.run("Do something else"), "Steered.");
    assert_eq!(said_by(&server, "user"), ["Go", "Do something else"]);
    assert_eq!(content(&sandbox, "a"), None);
}

#[test]
fn ctrl_c_ends_a_command_also_inside_a_sub_agent() {
    let invoke = Reply::tool_call("invoke_agent", json!({ "agent_name": "worker", "prompt": "Sleep" }));
    for first in [None, Some(invoke)] {
        let (sandbox, server) =
            (Sandbox::new(), Server::scripted(first.into_iter().chain([sleeper(), Reply::answer("Steered.")])));
        let worker = json!({ "name": "worker", "description": "Works", "system_prompt": "Work", "tools": ["shell"] });
        sandbox.write(".hookpoint/agents/worker.json", &worker.to_string());
        let pty = Pty::start(&chatting(&sandbox, &server.base_url()));
        pty.enter("Go");
        pty.answer("y");
        let pid = sleeper_pid(&sandbox);
        pty.press(CTRL_C);
        assert_once(&pty.run("Not that"), "\n\nSteered.\n");
        assert_eq!(said_by(&server, "user"), ["Go", "Not that"]);
        eventually(|| test_kill_process(pid).is_err());
    }
}

#[test]
fn ctrl_d_and_exit_quit_and_ctrl_c_at_the_prompt_does_not() {
    for keys in [CTRL_D, "/exit\r"] {
        let (_sandbox, server, mut pty) = chat([]);
        pty.prompt();
        pty.press(CTRL_C);
        pty.shows("Ctrl-D or /exit quits.");
        pty.prompt();
        pty.press(keys);
        assert_eq!((pty.status(), server.requests().len()), (Some(0), 0));
    }
}

#[test]
fn a_signal_ends_it_at_the_prompt_or_a_question_with_the_terminal_restored() {
    for signal in [Signal::TERM, Signal::HUP] {
        for reply in [Reply::answer("Done."), shell("true")] {
            let (_sandbox, _server, mut pty) = chat([reply]);
            pty.enter("Go");
            pty.wait("a pause", |screen| screen.ends_with("local\n>") || screen.ends_with("lways:"));
            pty.signal(signal);
            assert_eq!(pty.status(), Some(130));
            pty.shows("\nTo resume: hookpoint --session ");
        }
    }
}
