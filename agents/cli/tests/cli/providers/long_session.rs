//! One session with tools, signed reasoning, a changing system prompt, compaction and changes of model.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use super::full_context::is_for_summary;
use crate::support::{PNG, Reply, Request, Run, Sandbox, Server, delta, finish, python_with_sdks, text};

/// Claude's signature of a thinking block: a hash of the account and all earlier content, except cache markers.
fn signature(account: usize, body: &Value, earlier: &[Value]) -> String {
    let before = json!([account, body["system"], body["tools"], earlier]).to_string();
    let mut hasher = DefaultHasher::new();
    before.replace(r#","cache_control":{"type":"ephemeral"}"#, "").hash(&mut hasher);
    hasher.finish().to_string()
}

/// Each thinking block of a request to Claude, with the messages before its own.
fn thinking_in(body: &Value) -> Vec<(&[Value], &Value)> {
    let messages = body["messages"].as_array().unwrap();
    let blocks = messages.iter().enumerate().flat_map(|(at, message)| {
        message["content"].as_array().unwrap().iter().map(move |block| (&messages[..at], block))
    });
    blocks.filter(|(_, block)| block["type"] == "thinking").collect()
}

fn claude(account: usize, body: &Value, call: Option<(String, Value)>) -> Reply {
    if thinking_in(body).iter().any(|(earlier, block)| block["signature"] != signature(account, body, earlier)) {
        return Reply::error(
            400,
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation",
        );
    }
    let signature = signature(account, body, body["messages"].as_array().unwrap());
    let mut blocks = vec![
        json!({ "type": "thinking", "thinking": "", "signature": signature }),
        json!({ "type": "text", "text": "Done." }),
    ];
    blocks.extend(call.map(|(id, input)| json!({ "type": "tool_use", "id": id, "name": "read_file", "input": input })));
    let starts = blocks.into_iter().map(|block| json!({ "type": "content_block_start", "content_block": block }));
    Reply::events(starts.chain([json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" } })]))
}

fn responses(call: Option<(String, Value)>) -> Reply {
    let summary = json!([{ "type": "summary_text", "text": "Hm." }]);
    let mut output = vec![
        json!({ "type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "U0lHTkVE" }),
        json!({ "type": "message", "phase": "commentary", "content": [{ "type": "output_text", "text": "Done." }] }),
    ];
    output.extend(call.map(
        |(id, it)| json!({ "type": "function_call", "call_id": id, "name": "read_file", "arguments": it.to_string() }),
    ));
    Reply::events([json!({ "type": "response.completed", "response": { "output": output } })])
}

fn gemini(call: Option<(String, Value)>) -> Reply {
    let mut parts = vec![json!({ "text": "Done.", "thoughtSignature": "U0lHTkVE" })];
    parts.extend(call.map(
        |(_, args)| json!({ "functionCall": { "name": "read_file", "args": args }, "thoughtSignature": "U0lHTkVE" }),
    ));
    Reply::events([json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": "STOP" }] })])
}

fn chat(call: Option<(String, Value)>) -> Reply {
    let call = call.map(|(id, arguments)| crate::support::call(&id, "read_file", &arguments.to_string()));
    Reply::stream([delta(json!({ "reasoning": "Hm." })), text("Done.")].into_iter().chain(call).chain([finish("stop")]))
}

struct Session {
    sandbox: Sandbox,
    server: Server,
    account: Arc<AtomicUsize>,
}

impl Session {
    /// For each message the model reads a file of 3 kB, fails to read another, and answers.
    fn new() -> Self {
        let (sandbox, account, mut turns) = (Sandbox::new(), Arc::new(AtomicUsize::new(0)), 0);
        let current = Arc::clone(&account);
        let server = Server::new(move |request: Request| {
            let file = ["a", "missing"].get(turns % 3).filter(|_| !is_for_summary(&request));
            let call = file.map(|file| (format!("functions.read:{turns}"), json!({ "file_path": file })));
            turns += usize::from(!is_for_summary(&request));
            match &*request.path {
                "/v1/messages" => claude(current.load(SeqCst), &request.body, call),
                "/v1/responses" => responses(call),
                "/v1/chat/completions" => chat(call),
                _ => gemini(call),
            }
        });
        let models = [
            ("anthropic", "claude-opus-5-5"),
            ("anthropic", "mystery"),
            ("openai_responses", "gpt-6-astra"),
            ("openai", "gpt-5"),
            ("gemini", "gemini-3-pro"),
        ];
        let aliases = models.map(|(kind, name)| (name, json!({ "type": kind, "name": name, "context_length": 8_000, "custom_endpoint": { "url": server.base_url() } })));
        sandbox.write("../home/.hookpoint/models.json", &Value::from_iter(aliases).to_string());
        let settings =
            json!({ "reasoning_effort": "high", "extended_thinking": true, "max_output_tokens": 20_000, "seed": 1 });
        let agent = json!({ "name": "coding", "description": "d", "system_prompt": "", "tools": ["*"], "model_settings": settings });
        sandbox.write("../home/.hookpoint/agents/a.json", &agent.to_string());
        sandbox.write("a", &"text\n".repeat(600));
        Self { sandbox, server, account }
    }

    /// Sends a message, and returns the requests that it brought.
    fn send(&self, model: &str) -> Vec<Request> {
        self.say(model, "Go")
    }

    fn say(&self, model: &str, message: &str) -> Vec<Request> {
        let before = self.server.requests().len();
        assert_eq!(
            Run::of(self.sandbox.command().args(["--model", model, "--session", "s", "-p", message])).answer(),
            "Done.\n"
        );
        self.server.requests().split_off(before)
    }
}

fn thinking_counts(requests: &[Request]) -> Vec<usize> {
    requests.iter().filter(|request| !is_for_summary(request)).map(|request| thinking_in(&request.body).len()).collect()
}

#[test]
fn claude_gets_back_all_thinking_that_is_still_valid_and_none_that_is_not() {
    let (session, claude) = (Session::new(), "claude-opus-5-5");
    assert_eq!(thinking_counts(&session.send(claude)), [0, 1, 2]);
    assert_eq!(thinking_counts(&session.send(claude)), [3, 4, 5], "also in a new process");
    session.sandbox.write("AGENTS.md", "Be kind.");
    assert_eq!(thinking_counts(&session.send(claude)), [0, 1, 2]);

    let later = Vec::from_iter((0..6).flat_map(|_| session.send(claude)));
    assert!(later.iter().any(is_for_summary));
    assert_eq!(thinking_counts(&later).len(), 6 * 3, "no request was refused");
}

#[test]
fn thinking_that_a_server_refuses_is_left_out_and_the_request_is_made_again() {
    let session = Session::new();
    session.send("mystery");
    session.sandbox.write("AGENTS.md", "Be kind.");
    assert_eq!(thinking_counts(&session.send("mystery"))[..3], [3, 0, 1]);

    let session = Session::new();
    session.send("claude-opus-5-5");
    session.account.store(1, SeqCst);
    assert_eq!(thinking_counts(&session.send("claude-opus-5-5"))[..3], [3, 0, 1]);
}

const MODELS: [&str; 4] = ["claude-opus-5-5", "gpt-6-astra", "gemini-3-pro", "gpt-5"];

/// For each format, a request with an image from the user and one from a tool.
fn with_images() -> [Request; 4] {
    MODELS.map(|model| {
        let session = Session::new();
        ["a", "b"].iter().for_each(|path| std::fs::write(session.sandbox.working_dir().join(path), PNG).unwrap());
        session.say(model, "See @b").pop().unwrap()
    })
}

#[test]
fn each_format_carries_the_images_of_the_user_and_of_tools() {
    for request in with_images() {
        assert_eq!(request.body.to_string().matches("iVBORw0KGgo").count(), 2, "{}", request.body);
    }
}

#[test]
#[ignore = "downloads the providers' SDKs"]
fn every_request_fits_its_providers_published_types() {
    let (session, models) = (Session::new(), MODELS);
    for model in models {
        let requests = Vec::from_iter((0..8).flat_map(|_| session.send(model)));
        assert!(requests.iter().any(is_for_summary), "{model}");
    }
    let rest = Vec::from_iter(models.iter().flat_map(|model| session.send(model)));
    let (mut requests, python) = (session.server.requests(), python_with_sdks());
    let validate = |requests: &[Request]| {
        let lines =
            String::from_iter(requests.iter().map(|request| format!("{}\n", json!([request.path, request.body]))));
        session.sandbox.write("requests.jsonl", &lines);
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/providers/published_types.py");
        Run::of(Command::new(&python).arg(script).arg(session.sandbox.working_dir().join("requests.jsonl"))).answer()
    };
    assert_eq!(validate(&requests), "");
    assert_eq!(validate(&with_images()), "");

    // The check itself sees a field that is out of place, deep in each format.
    requests = rest;
    for request in &mut requests {
        let list = ["messages", "input", "contents"].into_iter().find(|name| request.body[name].is_array()).unwrap();
        request.body[list][0]["misplaced"] = true.into();
    }
    assert_eq!(validate(&requests).lines().count(), requests.len());
}
