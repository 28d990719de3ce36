//! Every failure gives one line on standard error, nothing on standard output, and a meaningful exit status.

use std::io::Write;
use std::net::{TcpListener, TcpStream};

use serde_json::json;

use crate::support::{Reply, Run, Sandbox, Server, finish, text};

fn run_against(reply: Reply) -> Run {
    ask_once(&Server::scripted([reply]).base_url())
}

fn ask_once(base_url: &str) -> Run {
    Run::of(Sandbox::new().asking(base_url, "Hi").args(["--set", "max_model_retries=0"]))
}

#[test]
fn a_refused_connection() {
    // The client's end of a connection reserves a port, so nothing can be listening there.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let server = format!("http://{}", holder.local_addr().unwrap());

    let run = ask_once(&format!("{server}/v1"));
    run.assert_failed(1, &format!("cannot connect to {server}: "));
    run.assert_failed(1, "refused");
}

#[test]
fn a_401_names_the_variable_and_hides_the_key() {
    let server = Server::scripted([Reply::error(401, "Incorrect key:\nsk-0123456789")]);
    let sandbox = Sandbox::new();
    let mut command = sandbox.asking(&server.base_url(), "Hi");
    Run::of(command.env("OPENAI_API_KEY", "sk-0123456789"))
        .assert_failed(1, "HTTP 401: Incorrect key: [API key] (check OPENAI_API_KEY)");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_wrong_configuration_sends_nothing() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([]));
    let url = server.base_url();
    let run = |args: &[&str]| Run::of(sandbox.command().args(["-p", "Hi"]).args(args));

    run(&["--base-url", &url, "--model", "acme/x"]).assert_failed(2, "unknown provider `acme`");
    run(&["--base-url", &url, "--model", "gpt-5"]).assert_failed(2, "write PROVIDER/NAME");
    run(&["--base-url", &url]).assert_failed(2, "pass --model");
    sandbox.ask(url.trim_start_matches("http://"), "Hi").assert_failed(2, "the base URL");
    sandbox.ask(&url, " ").assert_failed(2, "the prompt is empty");
    Run::of(sandbox.asking(&url, "Hi").env("OPENAI_API_KEY", "a\nb")).assert_failed(2, "OPENAI_API_KEY holds");
    // If a request is sent after all, the proxy keeps it on loopback.
    let mut keyless = sandbox.command();
    keyless.args(["-p", "Hi", "--model", "openai/gpt-5"]).env("HTTPS_PROXY", &url);
    Run::of(&mut keyless).assert_failed(2, "set OPENAI_API_KEY");
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn an_error_page_is_cut_to_one_harmless_line() {
    let page = format!("<h1>\x1b[31mNot Found</h1>\n{}", "<p>é</p>\n".repeat(1000));
    let run = run_against(Reply::http(404, "text/html", &page));
    run.assert_failed(1, "HTTP 404: <h1>\\u{1b}[31mNot Found");
    assert!(run.stderr.len() < 600, "{run:?}");
}

#[test]
fn a_broken_stream_is_no_answer() {
    let start = || text("The answer is");
    run_against(Reply::events([start()])).assert_failed(1, "closed before its end");
    run_against(Reply::stream([start()])).assert_failed(1, "without a stop reason");
    run_against(Reply::stream([start(), json!({ "error": { "message": "Overloaded" } })]))
        .assert_failed(1, "broke off: Overloaded");
    run_against(Reply::stream([start(), finish("error")])).assert_failed(1, "reason is `error`");
    run_against(Reply::events(["<html>"])).assert_failed(1, "is not JSON");
}

#[test]
fn a_response_that_is_no_stream() {
    run_against(Reply::http(200, "text/html", "Sign in")).assert_failed(1, "not an event stream: Sign in");
    run_against(Reply::events([json!({ "error": { "code": 402, "message": "Pay" } })]))
        .assert_failed(1, "HTTP 402: Pay");
}

#[test]
fn a_redirect_takes_no_key_elsewhere() {
    let elsewhere = Server::scripted([Reply::answer("Yes.")]);
    run_against(Reply::error(307, "").with_header("Location", &elsewhere.base_url())).assert_failed(1, "not followed");
    assert_eq!(elsewhere.requests().len(), 0);
}

#[test]
fn a_silent_server_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = Sandbox::new();
    let mut command = sandbox.asking(&format!("http://{}/v1", silent.local_addr().unwrap()), "Hi");
    command.args(["--set", "max_model_retries=0", "--set", "stream_timeout_seconds=1"]);
    Run::of(&mut command).assert_failed(1, "nothing came for 1 s");
}

#[test]
fn the_scripted_server_outlives_a_client_that_dies_mid_request() {
    let server = Server::scripted([Reply::answer("Yes.")]);
    let url = server.base_url();
    let mut dying = TcpStream::connect(url.trim_start_matches("http://").trim_end_matches("/v1")).unwrap();
    dying.write_all(b"POST /v1 HTTP/1.1\r\nContent-Length: 9\r\n\r\n{").unwrap();
    drop(dying);
    assert_eq!(ask_once(&url).answer(), "Yes.\n");
}

#[cfg(unix)]
#[test]
fn an_interrupt_while_waiting_for_the_model() {
    use std::process::{Command, Stdio};

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = Sandbox::new();
    let mut command = sandbox.asking(&format!("http://{}/v1", silent.local_addr().unwrap()), "Hi");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _connection = silent.accept().unwrap();
    Run::of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).answer();
    Run::from(child.wait_with_output().unwrap()).assert_failed(130, "interrupted");
}
