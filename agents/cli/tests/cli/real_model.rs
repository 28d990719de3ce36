//! Tests against llama.cpp and a 135M model. They check the wire format, not the quality of answers.

use serde_json::json;

use crate::providers::asking;
use crate::support::{LocalModel, Request, Run, Sandbox, Server};

const PROVIDERS: [&str; 3] = ["openai", "openai-responses", "anthropic"];

#[test]
#[ignore = "downloads llama.cpp and a model"]
fn a_request_with_every_tool_is_accepted_exactly_as_sent() {
    // With one server and one folder, the long prompt is evaluated once and then comes from the server's cache.
    let (model, sandbox) = (LocalModel::start(), Sandbox::new());
    for provider in PROVIDERS {
        let run = Run::of(asking(&sandbox, provider, &model.base_url(), "Hello").args(["--set", "max_iterations=1"]));
        assert!(matches!(run.status, Some(0 | 3)), "{provider}: {run:?}");
    }
}

fn answers_and_completes_a_tool_call(provider: &'static str) {
    let (model, sandbox) = (LocalModel::start(), Sandbox::new());
    let address = model.address;
    // A model this small calls a tool only when forced, can't choose between tools, and can't answer while any is on
    // offer. So the proxy adjusts the requests. The responses are entirely the model's own.
    let proxy = Server::new(move |mut request: Request| {
        let body = request.body.to_string();
        let must_call = body.contains("notes.txt") && !body.contains("Lisbon");
        let tools = request.body["tools"].as_array_mut().unwrap();
        tools.retain(|tool| must_call && (tool["name"] == "read_file" || tool["function"]["name"] == "read_file"));
        if must_call {
            request.body["tool_choice"] =
                if provider == "anthropic" { json!({ "type": "any" }) } else { json!("required") };
        }
        request.forward(address)
    });
    sandbox.write("notes.txt", "The parcel is in Lisbon.\n");

    // These name a temporary folder and tools that are not on offer, and the answers must not vary.
    sandbox.write(".hookpoint/prompts/role.md", "You are a helpful assistant.");
    sandbox.write(".hookpoint/prompts/tools.md", "");
    sandbox.write(".hookpoint/prompts/environment.md", "");
    let answer = Run::of(&mut asking(&sandbox, provider, &proxy.base_url(), "What is the capital of France?")).answer();
    assert!(answer.contains("Paris"), "{answer}");

    let answer = Run::of(&mut asking(&sandbox, provider, &proxy.base_url(), "Read the file notes.txt.")).answer();
    assert!(proxy.requests()[2].body.to_string().contains("The parcel is in Lisbon."));
    assert!(answer.contains("Lisbon"), "{answer}");
}

#[test]
#[ignore = "downloads llama.cpp and a model"]
fn openai() {
    answers_and_completes_a_tool_call("openai");
}

#[test]
#[ignore = "downloads llama.cpp and a model"]
fn openai_responses() {
    answers_and_completes_a_tool_call("openai-responses");
}

#[test]
#[ignore = "downloads llama.cpp and a model"]
fn anthropic() {
    answers_and_completes_a_tool_call("anthropic");
}

#[test]
#[ignore = "downloads llama.cpp and a model"]
fn a_session_that_outgrows_the_servers_context_goes_on() {
    let (model, sandbox) = (LocalModel::with_context(1024), Sandbox::new());
    let agent =
        json!({ "name": "coding", "description": "d", "system_prompt": "You are a helpful assistant.", "tools": [] });
    sandbox.write("../home/.hookpoint/agents/a.json", &agent.to_string());
    sandbox.write(".hookpoint/prompts/environment.md", "");
    // A model this small never finishes a real summary, so ask it something easy.
    sandbox.write(
        ".hookpoint/prompts/compact.md",
        "{{ transcript }}\n\nWhat is the capital of Spain? Answer in one word.",
    );
    for provider in PROVIDERS {
        let events = String::from_iter((0..3).map(|number| {
            let notes = String::from_iter((0..40).map(|day| format!("On day {day} it rained {number} times. ")));
            let message = format!("{notes}\n\nWhat is the capital of France? Answer in one word.");
            // The server may close a connection just as it is used again, so this keeps the usual retries.
            let flags = ["--session", provider, "--json", "--set", "max_model_retries=4"];
            Run::of(asking(&sandbox, provider, &model.base_url(), &message).args(flags)).answer()
        }));
        assert!(events.contains("the prompt was too long for the model; summarised"), "{events}");
    }
}
