//! What is sent for a question, and what is printed for an answer.

use serde_json::json;

use crate::support::{Reply, Run, Sandbox, Server, delta, finish, text};

#[test]
fn standard_output_is_the_answer_and_nothing_else() {
    let reasoning = delta(json!({ "reasoning_content": "A greeting." }));
    let reply = Reply::stream([reasoning, text("Hello, "), text("wörld."), finish("stop")]);
    let server = Server::scripted([reply]);
    assert_eq!(Sandbox::new().ask(&server.base_url(), "Hi").answer(), "Hello, wörld.\n");
}

#[test]
fn the_request_carries_model_key_and_message_as_given() {
    let server = Server::scripted([Reply::answer("Yes.")]);
    let sandbox = Sandbox::new();
    let mut command = sandbox.command();
    command.args(["--model", "openai/org/a::b-high", "-p", "- {{ x }}"]);
    Run::of(command.args(["--base-url", &server.base_url()]).env("OPENAI_API_KEY", "k1")).answer();

    let request = &server.requests()[0];
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], "Bearer k1");
    assert_eq!(request.body["model"], "org/a::b-high");
    assert_eq!(request.body["stream"], true);
    assert_eq!(request.body.get("reasoning_effort"), None);
    assert_eq!(request.said_by("user"), ["- {{ x }}"]);
}

#[test]
fn extensions_assemble_the_system_prompt_in_order() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([Reply::answer("Yes.")]));
    sandbox.ask(&server.base_url(), "Hi").answer();

    let request = &server.requests()[0];
    let (role, rest) = request.said_by("system")[0].split_once("\n\n# Tools\n").unwrap();
    let (tools, environment) = rest.rsplit_once("\n\n").unwrap();
    assert!(role.starts_with("You are Hookpoint"), "{role}");
    assert!(tools.contains("read_file"), "{tools}");
    assert!(environment.contains(sandbox.working_dir().to_str().unwrap()), "{environment}");
}

#[test]
fn control_characters_in_an_answer_are_spelt_out() {
    let server = Server::scripted([Reply::answer("\x1b[2Ja\rb\u{9b}\r\n\tc")]);
    let answer = Sandbox::new().ask(&server.base_url(), "Hi").answer();
    assert_eq!(answer, "\\u{1b}[2Ja\\rb\\u{9b}\n\tc\n");
}

#[test]
fn a_run_says_that_it_waits_for_a_silent_pipe_and_still_reads_it() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let (sandbox, server) = (Sandbox::new(), Server::new(|request| Reply::answer(request.said_by("user")[0])));
    let mut command = sandbox.asking(&server.base_url(), "go");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let notice = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(notice.contains("waiting for standard input"), "{notice}");
    child.stdin.take().unwrap().write_all(b"late").unwrap();
    assert_eq!(Run::from(child.wait_with_output().unwrap()).answer(), "go\n\nlate\n");
}
