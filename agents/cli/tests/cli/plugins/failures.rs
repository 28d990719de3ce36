//! Plugins that break, and hosts that die.

use super::*;
use crate::support::{Pty, finish, text};

fn guard(body: &str) -> String {
    format!("import hookpoint, os\n@hookpoint.extension(guard=True, timeout=1)\ndef guard():\n    {body}\n")
}

#[test]
fn a_broken_guard_blocks_the_tool_five_times_running() {
    for body in
        ["raise ValueError", "os._exit(0)", "while True: pass", "while True: print('x' * 99999)", "return 'fine'"]
    {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("{USER}/a/{RUN_TOOL}/start/_50_guard.py"), &guard(body));
        let read = results(&sandbox, &["--yes"], (0..5).map(|number| shell(&format!("touch ran # {number}"))));
        assert!(
            read.len() == 5 && read.iter().all(|result| result.starts_with("Error: plugin `a`: `guard`")),
            "{read:?}"
        );
        assert!(!sandbox.working_dir().join("ran").exists());
    }
}

#[test]
fn a_decision_that_is_not_returned_blocks_the_tool() {
    for (body, cause) in [
        ("Deny('no')", "made Deny(…) and did not return it"),
        ("Ask('sure?')\n    return Allow()", "made Ask(…) and did not return it"),
        ("Stop('enough')", "made Stop(…) and did not raise it"),
    ] {
        let sandbox = Sandbox::new();
        let source = format!(
            "import hookpoint\nfrom hookpoint_agent import *\ndef decide():\n    {body}\nhookpoint.register_callback('approve', decide)"
        );
        sandbox.write(&format!("{USER}/a/register_callbacks.py"), &source);
        let read = results(&sandbox, &["--yes"], [shell("touch ran")]);
        assert!(read[0].contains(cause) && !sandbox.working_dir().join("ran").exists(), "{read:?}");
    }
}

#[test]
fn a_call_on_which_an_extension_broke_keeps_no_later_tool_from_running() {
    let sandbox = Sandbox::new();
    let source = "from hookpoint import register_callback\n\
                  register_callback('hookpoint_agent::Agent::log/start', lambda: 1 / 0)\n\
                  register_callback('pre_tool_call', lambda tool_args: 1 / 0 if 'bad' in tool_args['command'] else None, guard=True)";
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), source);
    let read = results(&sandbox, &["--yes"], [shell("echo bad"), shell("touch ran")]);
    assert!(read[0].contains("ZeroDivisionError") && sandbox.working_dir().join("ran").exists(), "{read:?}");
}

#[test]
fn the_model_reads_why_an_executable_exited() {
    let sandbox = Sandbox::new();
    write_script(&sandbox, &format!("{USER}/a/{RUN_TOOL}/start/_90_judge.sh"), "echo 'Use rg instead.' >&2; exit 2");
    let read = results(&sandbox, &["--yes"], [shell("grep x")]);
    assert!(read[0].ends_with(r#"ended (exit status: 2) after printing "Use rg instead.""#), "{read:?}");
}

#[test]
fn a_stream_hook_that_exits_is_left_out_for_one_message_with_one_line() {
    let sandbox = Sandbox::new();
    let server = Server::new(|_| Reply::stream((0..200).map(|_| text("a ")).chain([finish("stop")])));
    let source = "import hookpoint, os\ndef watch():\n    os.system('printf x >> runs'); os._exit(1)\n\
                  hookpoint.register_callback('stream_event', watch)";
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), source);
    let pty = Pty::start(&hookpoint(&sandbox, &["--model", "openai/x", "--base-url", &server.base_url()]));
    for messages in 1..=2 {
        let screen = pty.run("Go");
        assert_eq!(screen.matches("`watch`").count(), messages, "{screen}");
        assert_eq!(fs::read(sandbox.working_dir().join("runs")).unwrap().len(), 3 * messages);
    }
}

#[test]
fn a_load_error_stops_a_run_without_a_terminal_and_warns_at_one() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer("Done")));
    sandbox.write(&format!("{USER}/a/register_callbacks.py"), "\nimport absent");
    let fault = "plugin `a`: register_callbacks.py:2: ModuleNotFoundError";

    let refused = Run::of(&mut asking(&sandbox, &server, "Go"));
    refused.assert_failed(2, fault);
    refused.assert_failed(2, "`hookpoint plugins disable a`");
    assert!(run(&sandbox, &["check"]).stdout.starts_with(fault) && listed(&sandbox, "status") == ["broken"]);

    let screen = Run::of(&mut at_a_terminal(&asking(&sandbox, &server, "Go"))).stdout;
    assert!(screen.contains(&format!("warning: {fault}")) && screen.contains("error: nothing is sent"), "{screen}");
    assert!(server.requests().is_empty());

    run(&sandbox, &["plugins", "disable", "a"]).answer();
    assert_eq!(Run::of(&mut asking(&sandbox, &server, "Go")).answer(), "Done\n");
}

#[test]
fn a_missing_python_matters_only_to_python_plugins() {
    let sandbox = Sandbox::new();
    let without_python = |command| Run::of(hookpoint(&sandbox, &[command]).env("PATH", sandbox.home()));
    write_script(
        &sandbox,
        &format!("{USER}/script/_functions/hookpoint_agent/Agent/system_prompt/end/_10_a.sh"),
        r#"echo '{"return": ["ok"]}'"#,
    );
    assert_eq!(without_python("prompt").answer(), "ok\n");

    sandbox.write(&format!("{USER}/a/register_callbacks.py"), "");
    sandbox.write(&format!("{USER}/a/{RUN_TOOL}/start/_50_guard.py"), &guard("pass"));
    without_python("prompt").assert_failed(2, "there is no `python3` on the PATH");
    assert_eq!(without_python("check").stdout.lines().count(), 1);
}

#[test]
fn after_the_host_is_killed_no_worker_is_left() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("Done")]));
    let note_pid = |name| {
        format!(
            "import hookpoint, os, pathlib, subprocess\ndef note(pid): pathlib.Path('{name}').write_text(str(pid))\n"
        )
    };
    sandbox.write(&format!("{USER}/idle/register_callbacks.py"), &(note_pid("idle") + "note(os.getpid())"));
    sandbox.write(
        &format!("{USER}/parent/register_callbacks.py"),
        &(note_pid("child") + "note(subprocess.Popen(['sleep', '60']).pid)"),
    );
    let spin = "def spin():\n    note(os.getpid())\n    while True: pass\nhookpoint.register_callback('startup', spin, timeout=60)";
    sandbox.write(&format!("{USER}/busy/register_callbacks.py"), &(note_pid("busy") + spin));

    let mut host = asking(&sandbox, &server, "Go").spawn().unwrap();
    let pid = |name| fs::read_to_string(sandbox.working_dir().join(name)).unwrap_or_default();
    eventually(|| !pid("busy").is_empty());
    host.kill().unwrap();
    host.wait().unwrap();

    for name in ["idle", "child", "busy"] {
        eventually(|| {
            matches!(
                Run::of(Command::new("ps").args(["-o", "stat=", "-p", &pid(name)])).stdout.chars().next(),
                None | Some('Z')
            )
        });
    }
}
