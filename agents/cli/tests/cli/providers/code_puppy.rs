//! The kinds of entry that Code Puppy's `extra_models.json` has.

use std::net::TcpListener;

use serde_json::json;

use super::aliases::{ask, with_models};
use super::answer;
use crate::support::{Reply, Run, Server};

#[test]
fn each_type_reaches_its_path_with_its_key() {
    let (chat, bearer) = ("/v1/chat/completions", ("authorization", "Bearer mine-0123456789"));
    let gemini = "/v1/models/m:streamGenerateContent?alt=sse";
    let azure = "/openai/deployments/m/chat/completions?api-version=2024-10-21";
    for (kind, format, path, (header, key)) in [
        ("custom_openai", "openai", chat, bearer),
        ("custom_openai_responses", "openai-responses", "/v1/responses", bearer),
        ("custom_anthropic", "anthropic", "/v1/messages", ("x-api-key", "mine-0123456789")),
        ("custom_gemini", "gemini", gemini, ("x-goog-api-key", "mine-0123456789")),
        ("azure_openai", "openai", azure, ("api-key", "mine-0123456789")),
        ("cerebras", "openai", chat, bearer),
        ("openrouter", "openai", chat, bearer),
        ("zai_api", "openai", chat, bearer),
        ("zai_coding", "openai", chat, bearer),
    ] {
        let mut entry = json!({
            "type": kind, "provider": "acme", "name": "m", "description": "Ours.", "context_length": 1_000_000,
            "max_output_tokens": 4321, "supported_settings": ["temperature"], "supports_multiple_system_messages": true,
            "api_key": "$MINE", "max_retries": 2,
        });
        if kind == "azure_openai" {
            (entry["azure_endpoint"], entry["api_version"]) = (json!("$SERVER/"), json!("2024-10-21"));
        } else {
            entry["custom_endpoint"] = json!({ "url": "$SERVER/v1", "timeout": 600 });
        }
        let server = Server::scripted([answer(format)]);
        assert_eq!(ask(&with_models(&json!({ "a": entry }).to_string()), "a", &server).answer(), "Done.\n");

        let request = &server.requests()[0];
        assert_eq!((&*request.path, &*request.headers[header]), (path, key), "{kind}");
        assert_eq!(request.headers.contains_key("authorization"), header == "authorization", "{kind}");
        assert_eq!(request.headers.contains_key("anthropic-beta"), format == "anthropic", "{kind}");
        assert!(request.body.to_string().contains("okens\":4321"), "{kind}");
    }
}

#[test]
fn a_round_robin_takes_its_models_in_turn() {
    let member =
        |key| json!({ "type": "cerebras", "name": "m", "custom_endpoint": { "url": "$SERVER", "api_key": key } });
    let round = json!({ "type": "round_robin", "models": ["one", "Two"], "rotate_every": 2 });
    let sandbox = with_models(&json!({ "round": round, "one": member("k1"), "two": member("k2") }).to_string());
    let calls = (0..4).map(|number| Reply::tool_call("grep", json!({ "search_string": number.to_string() })));
    let server = Server::scripted(calls.chain([Reply::answer("Done.")]));

    assert_eq!(ask(&sandbox, "round", &server).answer(), "Done.\n");
    let keys = server.requests().into_iter().map(|request| request.headers["authorization"].replace("Bearer ", ""));
    assert_eq!(Vec::from_iter(keys), ["k1", "k1", "k2", "k2", "k1"]);
}

#[test]
fn an_entrys_timeout_ends_a_silence() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = json!({ "url": format!("http://{}", silent.local_addr().unwrap()), "timeout": 600 });
    let entry = json!({ "type": "custom_openai", "name": "m", "custom_endpoint": endpoint, "timeout": "0.1" });
    let sandbox = with_models(&json!({ "a": entry }).to_string());
    let run = Run::of(sandbox.command().args(["--model", "a", "--set", "max_model_retries=0", "-p", "Hi"]));
    run.assert_failed(1, "nothing came for 0.1 s (the alias's timeout)");
}
