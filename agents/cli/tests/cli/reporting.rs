//! What a run of `-p` reports besides its answer: refused calls, usage, and streams without keys.

use serde_json::{Value, json};

use crate::plugins::{asking, with_examples};
use crate::support::{Reply, Run, Sandbox, Server, call, delta, finish, text};

const KEY: &str = "sk-test-0123456789abcdef";

fn events(run: &Run, name: &str) -> Vec<Value> {
    let all = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    all.filter(|event| event["event"] == name).collect()
}

#[test]
fn a_refused_edit_is_on_standard_error_and_in_the_last_event() {
    for flags in [&[][..], &["--json"]] {
        let edit = Reply::tool_call("create_file", json!({ "file_path": "a", "content": "b" }));
        let failure = Reply::tool_call("read_file", json!({ "file_path": "absent" }));
        let server = Server::scripted([edit, failure, Reply::answer("All done.")]);
        let run = Run::of(asking(&Sandbox::new(), &server, "Go").args(flags));
        assert_eq!((run.status, run.stderr.lines().count()), (Some(0), 1), "{run:?}");
        assert!(run.stderr.starts_with("refused: create_file: this call needs approval"), "{run:?}");
        if !flags.is_empty() {
            let end = events(&run, "end").remove(0);
            assert_eq!((&end["refused"][0]["tool"], &end["refused"][1]), (&json!("create_file"), &Value::Null));
        }
    }
}

#[test]
fn no_stream_spells_a_key_that_came_in_pieces() {
    let (front, back) = KEY.split_at(14);
    let thought = |piece: &str| delta(json!({ "reasoning_content": piece }));
    let arguments = format!("{{{:180}{KEY}", "");
    let server = Server::scripted([
        Reply::stream([call("1", "grep", &arguments), finish("tool_calls")]),
        Reply::events([text("Cut "), text(front)]),
        Reply::stream([thought(front), text(front), thought(back), text(back), text(" works"), finish("stop")]),
    ]);
    let flags = ["--json", "--set", "retry_delay_ms=1"];
    let run = Run::of(asking(&Sandbox::new(), &server, "Go").args(flags).env("OPENAI_API_KEY", KEY));
    let joined = |name| String::from_iter(events(&run, name).iter().map(|event| event["delta"].as_str().unwrap()));
    assert_eq!([joined("reasoning"), joined("text")], ["[masked]", "Cut [masked][masked] works"]);
    assert!(!run.stdout.contains("sk-test"), "{run:?}");
}

#[test]
fn usage_that_the_server_leaves_out_is_estimated_and_marked_and_reaches_a_cost_limit() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::answer(&"word ".repeat(60))));
    let run = Run::of(asking(&sandbox, &server, "Go").args(["--json", "--session", "s"]));
    let usage = events(&run, "usage").remove(0);
    assert!(usage["estimated"] == true && usage["output_tokens"] == 100, "{usage}");
    assert!(usage["input_tokens"].as_u64() > Some(100), "{usage}");
    assert!(Run::of(asking(&sandbox, &server, "/usage").args(["--session", "s"])).answer().contains("estimate"));

    let sandbox = with_examples(&["cost_limit"], "[plugins.cost_limit]\nlimit = 0.0001");
    let server = Server::new(|_| Reply::tool_call("list_files", json!({})));
    assert_eq!(Run::of(&mut asking(&sandbox, &server, "Go")).status, Some(3));
    assert_eq!(server.requests().len(), 1);
}
