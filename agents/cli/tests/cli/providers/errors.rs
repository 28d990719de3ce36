//! Which errors are retried and which are not, and mistakes that real servers make.

use serde_json::{Value, json};

use super::{answer, asking};
use crate::support::{Reply, Run, Sandbox, Server, finish, free_address, text};

/// Plays `first` and then an answer, and returns the run and the number of requests.
fn after(provider: &str, first: Reply) -> (Run, usize) {
    let server = Server::scripted([first, answer(provider)]);
    let retries = ["--set", "max_model_retries=1", "--set", "retry_delay_ms=1"];
    (Run::of(asking(&Sandbox::new(), provider, &server.base_url(), "Hi").args(retries)), server.requests().len())
}

fn http(status: u16, error: Value) -> Reply {
    Reply::http(status, "application/json", &json!({ "error": error }).to_string())
}

fn gemini_stops(reason: &str) -> Reply {
    Reply::events([json!({ "candidates": [{ "content": { "parts": [{ "text": "Half" }] }, "finishReason": reason }] })])
}

fn claude_stops(delta: Value) -> Reply {
    Reply::events([json!({ "type": "message_delta", "delta": delta })])
}

fn failed(code: &str) -> Reply {
    Reply::events([json!({ "type": "response.failed", "response": { "error": { "code": code, "message": "No." } } })])
}

#[test]
fn a_refusal_or_a_lasting_error_ends_the_run_at_once_with_its_reason() {
    let details = json!({ "category": "cyber", "explanation": "It could do harm." });
    let daily = json!([{ "@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{ "quotaId": "RequestsPerDay" }] }]);
    let filtered =
        json!({ "type": "response.incomplete", "response": { "incomplete_details": { "reason": "content_filter" } } });
    for (provider, reply, cause) in [
        (
            "anthropic",
            claude_stops(json!({ "stop_reason": "refusal", "stop_details": details })),
            "cyber: It could do harm. Later",
        ),
        (
            "anthropic",
            Reply::events([json!({ "error": { "type": "invalid_request_error", "message": "No." } })]),
            "No.",
        ),
        ("anthropic", Reply::error(500, "No.").with_header("x-should-retry", "false"), "No."),
        ("openai", Reply::stream([text("Half"), finish("content_filter")]), "/clear"),
        ("openai", http(429, json!({ "code": "insufficient_quota", "message": "Pay." })), "Pay."),
        ("zai-api", Reply::stream([text("Half"), finish("sensitive")]), "sensitive"),
        ("openai-responses", Reply::events([filtered]), "/model"),
        ("openai-responses", failed("misalignment_policy_violation"), "misalignment_policy_violation"),
        (
            "openai-responses",
            Reply::events([json!({ "type": "error", "code": "insufficient_quota" })]),
            "insufficient_quota",
        ),
        ("gemini", gemini_stops("SAFETY"), "SAFETY"),
        ("gemini", gemini_stops("MISSING_THOUGHT_SIGNATURE"), "MISSING_THOUGHT_SIGNATURE"),
        ("gemini", Reply::events([json!({ "promptFeedback": { "blockReason": "BLOCKLIST" } })]), "BLOCKLIST"),
        ("gemini", http(429, json!({ "code": 429, "message": "Tomorrow.", "details": daily })), "RequestsPerDay"),
    ] {
        let (run, requests) = after(provider, reply);
        run.assert_failed(1, cause);
        assert_eq!(requests, 1, "{run:?}");
    }
}

#[test]
fn a_failure_that_may_pass_is_asked_again_and_is_never_the_answer() {
    for (provider, reply) in [
        ("anthropic", Reply::events([json!({ "error": { "type": "overloaded_error" } })])),
        ("anthropic", claude_stops(json!({ "stop_reason": "schema_enforcement_failed" }))),
        ("anthropic", Reply::error(408, "Slow.")),
        ("anthropic", Reply::error(409, "Locked.")),
        ("openai", Reply::events([json!({ "error": { "message": "No code." } })])),
        ("zai-api", Reply::stream([text("Half"), finish("network_error")])),
        ("openai-responses", failed("server_error")),
        ("openai-responses", failed("rate_limit_exceeded")),
        ("gemini", gemini_stops("MALFORMED_RESPONSE")),
        ("gemini", gemini_stops("CONTINUATION")),
    ] {
        let (run, requests) = after(provider, reply);
        assert_eq!((&*run.answer(), requests), ("Done.\n", 2), "{provider}");
    }
}

#[test]
fn googles_wait_is_read_from_the_body() {
    let details = json!([{ "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.0405s" }]);
    let server = Server::scripted([http(429, json!({ "code": 429, "details": details })), answer("gemini")]);
    let sandbox = Sandbox::new();
    let mut command = asking(&sandbox, "gemini", &server.base_url(), "Hi");
    assert!(Run::of(command.args(["--json", "--set", "max_model_retries=1"])).answer().contains("again in 40.5ms"));
}

#[test]
fn a_summary_of_reasoning_is_asked_for_until_it_is_refused() {
    let refusal = Reply::error(400, "Your organization must be verified to generate reasoning summaries.");
    let (sandbox, server) = (Sandbox::new(), Server::scripted([refusal, answer("openai-responses")]));
    Run::of(sandbox.command().args([
        "--model",
        "openai-responses/gpt-5",
        "--base-url",
        &server.base_url(),
        "-p",
        "Hi",
    ]))
    .answer();
    let asked = Vec::from_iter(server.requests().into_iter().map(|mut request| request.body["reasoning"].take()));
    assert_eq!(asked, [json!({ "summary": "auto" }), Value::Null]);
}

#[test]
fn reasoning_between_tags_is_not_the_answer() {
    let pieces = ["<th", "ink>Hm.</thi", "nk>\n\nYes."].map(text);
    assert_eq!(after("openai", Reply::stream(pieces.into_iter().chain([finish("stop")]))).0.answer(), "Yes.\n");
}

#[test]
fn a_missing_finish_reason_is_accepted_only_on_request() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::stream([text("Whole.")])));
    let command = || asking(&sandbox, "openai", &server.base_url(), "Hi");
    Run::of(&mut command()).assert_failed(1, "`accept_missing_finish_reason`");
    assert_eq!(Run::of(command().args(["--set", "accept_missing_finish_reason=true"])).answer(), "Whole.\n");

    let alias = json!({ "type": "custom_openai", "name": "m", "accept_missing_finish_reason": true, "custom_endpoint": { "url": server.base_url() } });
    sandbox.write("../home/.hookpoint/models.json", &json!({ "m": alias }).to_string());
    assert_eq!(Run::of(sandbox.command().args(["--model", "m", "-p", "Hi"])).answer(), "Whole.\n");
}

#[test]
fn loopback_is_reached_directly_and_an_error_through_a_proxy_names_it() {
    let (sandbox, model, proxy) =
        (Sandbox::new(), Server::scripted([answer("openai")]), Server::scripted([Reply::error(403, "No.")]));
    let through =
        |proxy: &str, base_url: &str| Run::of(asking(&sandbox, "openai", base_url, "Hi").env("HTTP_PROXY", proxy));
    let address = proxy.base_url().replace("/v1", "");
    assert_eq!(through(&address, &model.base_url()).answer(), "Done.\n");

    for address in [address, format!("http://{}", free_address())] {
        let run = through(&address.replace("//", "//ann:hunter2@"), "http://model.invalid/v1");
        run.assert_failed(1, &format!("through the proxy {address}"));
    }
}

#[test]
fn an_entry_of_code_puppys_gets_its_makers_dialect_and_azure_gets_responses_where_needed() {
    let (sandbox, server) = (Sandbox::new(), Server::scripted([answer("mistral"), answer("openai-responses")]));
    let aliases = json!({
        "m": { "type": "custom_openai", "provider": "mistral", "name": "m", "max_output_tokens": 9, "custom_endpoint": { "url": server.base_url() } },
        "a": { "type": "azure_openai", "name": "gpt-5.5", "api_key": "k", "azure_endpoint": server.base_url().replace("/v1", "") },
    });
    sandbox.write("../home/.hookpoint/models.json", &aliases.to_string());
    ["m", "a"].iter().for_each(|alias| drop(Run::of(sandbox.command().args(["--model", alias, "-p", "Hi"])).answer()));
    let requests = server.requests();
    assert_eq!((&requests[0].body["max_tokens"], &*requests[1].path), (&json!(9), "/openai/v1/responses"));
}
