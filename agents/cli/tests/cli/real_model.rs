//! Against llama.cpp and a 135M model. These prove the wire, not the quality of answers.

use serde_json::json;

use crate::providers::asking;
use crate::support::{LocalModel, Request, Run, Sandbox, Server};

fn answers_and_completes_a_tool_call(provider: &'static str) {
    let (model, sandbox) = (LocalModel::start(), Sandbox::new());
    let address = model.address;
    // So small a model calls a tool only when it must, and can't choose one. All it sends is its own.
    let proxy = Server::new(move |mut request: Request| {
        let tools = request.body["tools"].as_array_mut().unwrap();
        tools.retain(|tool| tool["name"] == "read_file" || tool["function"]["name"] == "read_file");
        let body = request.body.to_string();
        if body.contains("notes.txt") && !body.contains("Lisbon") {
            request.body["tool_choice"] =
                if provider == "anthropic" { json!({ "type": "any" }) } else { json!("required") };
        }
        request.forward(address)
    });
    sandbox.write("notes.txt", "The parcel is in Lisbon.\n");

    let answer = Run::of(&mut asking(&sandbox, provider, &model.base_url(), "What is the capital of France?")).answer();
    assert!(answer.contains("Paris"), "{answer}");

    let answer = Run::of(&mut asking(&sandbox, provider, &proxy.base_url(), "Read the file notes.txt.")).answer();
    assert!(proxy.requests()[1].body.to_string().contains("The parcel is in Lisbon."));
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
