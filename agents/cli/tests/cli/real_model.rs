//! Against llama.cpp and a 135M model. These prove the wire, not the quality of answers.

use serde_json::json;

use crate::support::{LocalModel, Request, Sandbox, Server};

#[test]
#[ignore = "downloads llama.cpp and a model"]
fn answers_a_question() {
    let model = LocalModel::start();
    let answer = Sandbox::new().ask(&model.base_url(), "What is the capital of France?").answer();
    assert!(answer.contains("Paris"), "{answer}");
}

#[test]
#[ignore = "downloads llama.cpp and a model"]
fn completes_a_tool_call_and_its_result() {
    let model = LocalModel::start();
    let address = model.address;
    // So small a model calls a tool only when it must. All it then sends is its own.
    let proxy = Server::new(move |mut request: Request| {
        if request.said_by("tool").is_empty() {
            request.body["tool_choice"] = json!("required");
        }
        request.forward(address)
    });
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "The parcel is in Lisbon.\n");

    let answer = sandbox.ask(&proxy.base_url(), "Read the file notes.txt.").answer();
    let requests = proxy.requests();
    assert_eq!(requests[1].said_by("tool"), ["The parcel is in Lisbon.\n"]);
    assert!(answer.contains("Lisbon"), "{answer}");
}
