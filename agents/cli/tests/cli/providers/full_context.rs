//! A full context is never a dead end.

use serde_json::{Value, json};

use super::formats::Script;
use super::{PROVIDERS, asking};
use crate::support::{Reply, Request, Run, Sandbox, Server, finish, text};

pub fn is_for_summary(request: &Request) -> bool {
    request.body["tools"].is_null()
}

fn says(provider: &str, text: &str) -> Reply {
    Reply::events(Script { text, ..Script::default() }.events(provider))
}

/// A model that accepts at most 30 kB, though the agent believes that its context holds 128,000 tokens.
fn small_model(provider: &'static str, refusal: Reply) -> Server {
    Server::new(move |request| match request.body.to_string().len() {
        30_000.. => refusal.clone(),
        _ => says(provider, if is_for_summary(&request) { "SUMMARY" } else { "Done." }),
    })
}

fn send(sandbox: &Sandbox, provider: &str, server: &Server, message: &str) -> Run {
    Run::of(asking(sandbox, provider, &server.base_url(), message).args(["--session", "s"]))
}

#[test]
fn a_prompt_that_is_too_long_is_summarised_and_sent_again() {
    let mut cases = Vec::from(
        PROVIDERS.map(|provider| (provider, Reply::error(400, "request exceeds the available context size"))),
    );
    cases.extend([
        ("openai", Reply::error(500, "Context size has been exceeded.")),
        ("openai", Reply::http(413, "text/html", "<h1>Too big</h1>")),
        ("zai-api", Reply::stream([text("Ha"), finish("model_context_window_exceeded")])),
        (
            "anthropic",
            Reply::events([
                json!({ "type": "message_delta", "delta": { "stop_reason": "model_context_window_exceeded" } }),
            ]),
        ),
        (
            "openai-responses",
            Reply::events([json!({ "type": "error", "code": "context_length_exceeded", "message": "No." })]),
        ),
    ]);
    for (provider, refusal) in cases {
        let (sandbox, server) = (Sandbox::new(), small_model(provider, refusal));
        for word in ["first ", "other ", "third "] {
            assert_eq!(send(&sandbox, provider, &server, &word.repeat(1_500)).answer(), "Done.\n", "{provider}");
        }
        let last = server.requests().pop().unwrap().body.to_string();
        assert!(last.contains("SUMMARY") && last.contains("third") && !last.contains("first first"), "{provider}");
    }
}

#[test]
fn a_message_that_can_never_fit_fails_alone() {
    let (sandbox, server) = (Sandbox::new(), small_model("openai", Reply::error(400, "prompt is too long")));
    send(&sandbox, "openai", &server, "Hello").answer();
    send(&sandbox, "openai", &server, &"word ".repeat(20_000)).assert_failed(1, "a summary did not make room enough");
    assert_eq!(server.requests().len(), 4, "it compacts once");
    assert_eq!(send(&sandbox, "openai", &server, "Never mind").answer(), "Done.\n");
}

#[test]
fn a_tools_result_that_does_not_fit_is_summarised_and_an_active_skill_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("big", &"line\n".repeat(12_000));
    sandbox.write(".hookpoint/skills/a/SKILL.md", "---\ndescription: A\n---\nAlways rhyme.");
    let mut calls =
        [("activate_skill", json!({ "skill_name": "a" })), ("read_file", json!({ "file_path": "big" }))].into_iter();
    let server = Server::new(move |request| match request.body.to_string().len() {
        30_000.. => Reply::error(400, "This model's maximum context length is 8000 tokens."),
        _ => calls.next().map_or_else(|| Reply::answer("Done."), |(name, arguments)| Reply::tool_call(name, arguments)),
    });
    assert_eq!(send(&sandbox, "openai", &server, "Go").answer(), "Done.\n");
    assert!(server.requests().pop().unwrap().said_by("user")[0].contains("Always rhyme."));
}

/// Whether the third of three messages of 3 kB brings a summary, in a context of 10,000 tokens.
fn compacts(rules: usize, usage: Value) -> bool {
    let mut end = finish("stop");
    end["usage"] = usage;
    let (sandbox, server) = (Sandbox::new(), Server::new(move |_| Reply::stream([text("Done."), end.clone()])));
    let alias = json!({ "type": "custom_openai", "name": "m", "context_length": 10_000, "custom_endpoint": { "url": server.base_url() } });
    sandbox.write("../home/.hookpoint/models.json", &json!({ "m": alias }).to_string());
    sandbox.write("AGENTS.md", &"r".repeat(rules));
    for _ in 0..3 {
        Run::of(sandbox.command().args(["--model", "m", "--session", "s", "-p", &"w".repeat(3_000)])).answer();
    }
    server.requests().iter().any(is_for_summary)
}

#[test]
fn the_providers_count_decides_and_without_one_the_system_prompt_counts_too() {
    let counted = |tokens| json!({ "prompt_tokens": tokens });
    assert_eq!([compacts(0, Value::Null), compacts(0, counted(7_500))], [false, true]);
    assert_eq!([compacts(15_000, Value::Null), compacts(15_000, counted(5_000))], [true, false]);
}
