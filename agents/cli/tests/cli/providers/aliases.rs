//! `models.json`.

use std::fs;

use serde_json::json;

use super::answer;
use crate::support::{Reply, Run, Sandbox, Server};

pub fn with_models(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.home().join(".hookpoint")).unwrap();
    fs::write(sandbox.home().join(".hookpoint/models.json"), text).unwrap();
    sandbox
}

pub fn ask(sandbox: &Sandbox, alias: &str, server: &Server) -> Run {
    let url = server.base_url();
    let mut command = sandbox.command();
    command.envs([("SERVER", url.trim_end_matches("/v1")), ("MINE", "mine-0123456789"), ("OPENAI_API_KEY", "usual")]);
    Run::of(command.args(["--model", alias, "-p", "Hi"]))
}

const MODELS: &str = "\u{feff}{\r
  // A comment.\r
  puppy: { type: 'custom_openai', name: 'a', max_retries: 3, custom_endpoint: {\r
    url: '$SERVER/v1/', api_key: '$MINE', headers: { 'X-Token': 'Bearer literal-token', 'X-Title': 'my-own-title' },\r
  } },\r
  Claude: { Type: 'Custom_Anthropic', name: 'b', custom_endpoint: { url: '$SERVER' } },\r
  keyless: { type: 'openai', name: 'c', custom_endpoint: { url: '${SERVER}/v1' } },\r
  broken: { type: 'openai', name: 'd', context_length: -1 },\r
}";

#[test]
fn code_puppys_entries_work_beside_a_faulty_one() {
    let sandbox = with_models(MODELS);
    let server = Server::scripted(["openai", "anthropic", "openai"].map(answer));
    for alias in ["puppy", "claude", "keyless"] {
        assert_eq!(ask(&sandbox, alias, &server).answer(), "Done.\n");
    }
    ask(&sandbox, "broken", &server).assert_failed(2, "models.json: alias `broken`: `context_length`");
    ask(&sandbox, "pupy", &server).assert_failed(2, "the aliases are: puppy, Claude");

    let [puppy, claude, keyless] = &server.requests()[..] else { panic!() };
    assert_eq!((&*puppy.path, &puppy.body["model"]), ("/v1/chat/completions", &json!("a")));
    assert_eq!(puppy.headers["authorization"], "Bearer mine-0123456789");
    assert_eq!(puppy.headers["x-token"], "Bearer literal-token");
    assert_eq!(claude.path, "/v1/messages");
    assert_eq!(keyless.headers.get("authorization"), None);
}

#[test]
fn keys_and_secret_headers_are_masked() {
    let server = Server::scripted([Reply::error(400, "mine-0123456789 literal-token my-own-title")]);
    ask(&with_models(MODELS), "keyless", &server).assert_failed(1, "[masked] [masked] my-own-title");
}

#[test]
fn check_names_the_file_and_the_field() {
    for (models, fault) in [
        ("{ a: { type: 'acme', name: 'x' } }", "alias `a`: `type`: `acme` is not supported"),
        ("{ a: { type: 'openai' } }", "alias `a`: `name`: it is missing"),
        ("{ a: { type: 'custom_openai', name: 'x' } }", "alias `a`: `custom_endpoint.url`: it is missing"),
        ("{ a: { type: 'openai', name: 'x', custom_endpont: {} } }", "alias `a`: `custom_endpont`: there is no such"),
        ("{ a: { type: 'openai', name: 'x', api_key: '$NO' } }", "alias `a`: `api_key`: the variable NO is not set"),
        (
            r"{ a: { type: 'openai', name: 'x', custom_endpoint: { headers: { h: 'a\nb' } } } }",
            "alias `a`: `custom_endpoint.headers.h`: it may hold only printable ASCII",
        ),
        ("{ a: { type: 'openai', name: 'x', context_length: NaN } }", "alias `a`: `context_length`: it must be"),
        ("{ a: { type: 'openai', name: 'x', context_length: '128.000' } }", "alias `a`: `context_length`: it must be"),
        ("{ a: { type: 'openai', name: 'x', timeout: Infinity } }", "alias `a`: `timeout`: it must be"),
        ("{ a: { type: 'openai', name: 'x', api_key: NaN } }", "alias `a`: `api_key`: it must be text"),
        ("{ a: { type: 'openai', name: 'x', Name: 'y' } }", "alias `a`: `Name`: it is given twice"),
        (
            "{ a: { type: 'openai', name: 'x', supported_settings: 'seed' } }",
            "alias `a`: `supported_settings`: it must",
        ),
        ("{ a: { type: 'claude_code', name: 'x' } }", "alias `a`: `type`: `claude_code` is not supported"),
        ("{ a: { type: 'azure_openai', name: 'x' } }", "alias `a`: `azure_endpoint`: it is missing"),
        ("{ a: { type: 'round_robin', models: [] } }", "alias `a`: `models`: it must list from 1"),
        ("{ a: { type: 'round_robin', models: ['b'] } }", "alias `a`: `models`: there is no alias `b`"),
        ("{ a: { type: 'round_robin', models: ['a'] } }", "alias `a`: `models`: `a` is itself a round_robin"),
        ("{ a: { type: 'round_robin', models: ['a'], rotate_every: 0 } }", "alias `a`: `rotate_every`: it must be"),
        (
            "{ a: { type: 'openai', name: 'x', custom_endpoint: { ca_certs_path: false } } }",
            "alias `a`: `custom_endpoint.ca_certs_path`: certificates are always checked",
        ),
        (
            "{ a: { type: 'openai', name: 'x', custom_endpoint: { ca_certs_path: 'ca.pem' } } }",
            "alias `a`: `custom_endpoint.ca_certs_path`: there is no file",
        ),
        (&format!("{{ a: {} }}", "[".repeat(500_000)), "it is nested more than 32 deep"),
        ("{ a: 'openai/x', A: 'openai/y' }", "alias `a`: it is defined twice"),
        ("{ version: 2 }", "this release reads only `version: 1`"),
        ("{\n a: }", "expected value at line 2"),
    ] {
        let run = Run::of(with_models(models).command().arg("check"));
        assert_eq!(run.status, Some(2), "{run:?}");
        assert!(run.stdout.contains(&format!("models.json: {fault}")), "{run:?}");
    }
}
