//! Against llama.cpp and a 135M model. These prove the wire, not the quality of answers.

use serde_json::json;

use crate::providers::asking;
use crate::support::{LocalModel, Request, Run, Sandbox, Server};

fn answers_and_completes_a_tool_call(provider: &'static str) {
    let (model, sandbox) = (LocalModel::start(), Sandbox::new());
    let address = model.address;
    // So small a model calls a tool only when it must, can't choose one, and can't answer while it
    // has any on offer. All that it sends is its own.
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

    // The server takes a request just as we send it, whatever the model makes of that.
    let untouched = Run::of(asking(&sandbox, provider, &model.base_url(), "Hello").args(["--set", "max_iterations=1"]));
    assert!(matches!(untouched.status, Some(0 | 3)), "{untouched:?}");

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
