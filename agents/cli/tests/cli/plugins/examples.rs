//! The example plugins that steer the agent.

use super::*;
use crate::permissions::fates;
use crate::review::costing;
use crate::support::Pty;

fn chat(sandbox: &Sandbox, server: &Server) -> Pty {
    Pty::start(&hookpoint(sandbox, &["--model", "openai/x", "--base-url", &server.base_url()]))
}

fn calling(command: &str) -> Server {
    Server::scripted([Reply::tool_call("shell", json!({ "command": command })), Reply::answer("Done.")])
}

#[test]
fn safe_commands() {
    let calls =
        || [shell("pwd"), shell("pwd; touch a"), ("shell", json!({ "command": "pwd", "cwd": "/" })), shell("true")];
    assert_eq!(fates(&with_examples(&["safe_commands"], ""), &[], calls()), "ran asked asked asked");
    let sandbox = with_examples(&["safe_commands"], "[plugins.safe_commands]\ncommands = ['true']");
    assert_eq!(fates(&sandbox, &[], calls()), "asked asked asked ran");
}

#[test]
fn tests_first() {
    let sandbox = with_examples(&["tests_first"], "[plugins.tests_first]\ncommand = ['cat', 'fixed']");
    let fix = Reply::tool_call("shell", json!({ "command": "touch fixed" }));
    let server = Server::scripted([Reply::answer("Done."), fix, Reply::answer("Fixed.")]);
    assert_eq!(Run::of(asking(&sandbox, &server, "Go").arg("--yes")).answer(), "Fixed.\n");
    assert!(server.requests()[1].said_by("user")[1].contains("cat: fixed: No such file"));
}

#[test]
fn cost_limit() {
    let (sandbox, server) = (with_examples(&["cost_limit"], ""), Server::new(|_| costing(1_000_000, 0)));
    let [_, second, third] = [(); 3].map(|()| Run::of(asking(&sandbox, &server, "Go").args(["--session", "s"])));
    assert_eq!(second.answer(), "Done.\n");
    third.assert_failed(3, "this session has cost $6.00, and its limit is $5.00");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn memory() {
    let server = Server::scripted(["Noted.", "Prefers tabs.", "Hello.", "NONE"].map(Reply::answer));
    let sandbox = with_examples(&["memory"], "");
    let answers = ["Always use tabs", "Hi"].map(|message| Run::of(&mut asking(&sandbox, &server, message)).answer());
    assert_eq!(answers, ["Noted.\n", "Hello.\n"]);
    assert_eq!(
        server.requests()[2].said_by("user"),
        ["In earlier sessions the user has said:\n- Prefers tabs.\n", "Hi"]
    );
}

#[test]
fn deploy_gate() {
    let (sandbox, server) = (with_examples(&["deploy_gate"], ""), calling("touch deployed"));
    assert_eq!(fates(&sandbox, &["--yes"], ["touch deployed", "true"].map(shell)), "denied ran");
    let pty = chat(&sandbox, &server);
    pty.enter("Go");
    pty.answer("y");
    assert!(pty.prompt().contains("? Really run `touch deployed`?") && sandbox.read("deployed").is_some());
}

#[test]
fn desktop_notice_and_status_line() {
    let settings = r#"plugins.desktop_notice.command = ["sh", "-c", "echo \"$0\" > notice"]"#;
    let (sandbox, server) = (with_examples(&["desktop_notice", "status_line"], settings), calling("true"));
    let pty = chat(&sandbox, &server);
    pty.enter("Go");
    pty.question();
    assert!(sandbox.read("notice").unwrap().starts_with("shell wants to run"));
    pty.answer("y");
    assert!(pty.prompt().ends_with("openai/x · tool calls: 1\n>"));
}

#[test]
fn explain() {
    let (sandbox, server) = (with_examples(&["explain"], ""), Server::scripted([Reply::answer("Like so.")]));
    assert_eq!(Run::of(&mut asking(&sandbox, &server, "/explain the store")).answer(), "Like so.\n");
    assert_eq!(server.requests()[0].said_by("user"), ["Explain the store to someone who is new to this project."]);
}

#[test]
fn todo() {
    let write = |items| Reply::tool_call("write_todos", json!({ "items": items }));
    let server = Server::scripted([
        write(json!([{ "text": "Read", "state": "done" }, { "text": "Fix", "state": "active" }])),
        Reply::tool_call("invoke_agent", json!({ "agent_name": "coding", "prompt": "Help" })),
        write(json!([{ "text": "A sub-agent's step", "state": "open" }])),
        Reply::answer("Helped."),
        Reply::answer("Done."),
    ]);
    let sandbox = with_examples(&["todo"], "");
    let say = |session, text| Run::of(asking(&sandbox, &server, text).args(["--session", session])).answer();
    assert_eq!(say("one", "Go"), "Done.\n");
    assert_eq!(server.requests()[3].said_by("tool"), ["[ ] A sub-agent's step"]);
    assert_eq!([say("one", "/todo"), say("two", "/todo")], ["[x] Read\n[>] Fix\n", "The list is empty.\n"]);
}

#[test]
fn ask_user() {
    let question = || Reply::tool_call("ask_user", json!({ "question": "Which name?", "choices": ["read", "scan"] }));
    let server = Server::scripted([question(), Reply::answer("Done."), question(), Reply::answer("Done.")]);
    let sandbox = with_examples(&["ask_user"], "");
    Run::of(&mut asking(&sandbox, &server, "Go")).answer();
    assert!(server.requests()[1].said_by("tool")[0].starts_with("There is no answer."));

    let pty = chat(&sandbox, &server);
    pty.enter("Go");
    pty.shows("Something else");
    pty.press("3\r");
    pty.shows("Answer:");
    pty.press("parse_line\r");
    assert!(pty.prompt().contains("? Which name?"));
    assert_eq!(server.requests()[3].said_by("tool"), ["parse_line"]);
}
