//! A prompt's options, through the library.

use hookpoint_agent::{Message, Model, ModelCatalog, ModelOptions, Prompt, StreamEvent, StreamSink, Turn, async_trait};
use serde_json::{Value, json};

use super::aliases::with_models;
use super::answer;
use crate::support::{LocalModel, Server};

struct Unheard;

#[async_trait]
impl StreamSink for Unheard {
    async fn send(&mut self, _: StreamEvent) {}
}

/// An alias, unlike `PROVIDER/NAME`, takes no key from the environment of the tests.
fn connect(mut entry: Value, url: &str) -> std::sync::Arc<dyn Model> {
    entry["custom_endpoint"] = json!({ "url": url });
    let sandbox = with_models(&json!({ "a": entry }).to_string());
    ModelCatalog::load(&sandbox.home().join(".hookpoint")).connect("a", None).unwrap()
}

async fn ask(model: &dyn Model, text: &str, options: Value) -> Turn {
    let mut prompt = Prompt::default();
    prompt.messages.push(Message::user(text));
    prompt.options = serde_json::from_value::<ModelOptions>(options).unwrap();
    model.respond(&prompt, &mut Unheard).await.unwrap()
}

#[tokio::test]
async fn an_alias_gets_only_its_supported_settings() {
    let server = Server::scripted([answer("ollama")]);
    let entry =
        json!({ "type": "ollama", "name": "m", "supported_settings": ["seed", "effort"], "max_output_tokens": 99 });
    let options = json!({ "temperature": 0.5, "seed": 7, "reasoning_effort": "low", "max_output_tokens": 50 });
    ask(&*connect(entry, &server.base_url()), "Hi", options).await;

    let body = &server.requests()[0].body;
    let sent = ["temperature", "seed", "reasoning_effort", "max_tokens"].map(|field| &body[field]);
    assert_eq!(json!(sent), json!([null, 7, "low", 50]));
}

#[tokio::test]
#[ignore = "downloads llama.cpp and a model"]
async fn a_real_model_takes_and_obeys_them() {
    let server = LocalModel::start();
    for kind in ["openai", "openai_responses", "anthropic"] {
        let model = connect(json!({ "type": kind, "name": "local" }), &server.base_url());
        let cold = ask(&*model, "Tell a long story.", json!({ "temperature": 0, "max_output_tokens": 24 })).await;
        let hot = ask(
            &*model,
            "Tell a long story.",
            json!({ "temperature": 2, "top_p": 1, "seed": 5, "max_output_tokens": 24 }),
        )
        .await;
        assert_ne!(cold.text, hot.text, "{kind}");
        assert!(cold.usage.unwrap().output_tokens <= 24, "{kind}: {cold:?}");

        let thinking = json!({ "reasoning_effort": "low", "extended_thinking": true, "budget_tokens": 1024 });
        let turn = ask(&*model, "What is the capital of France?", thinking).await;
        assert!(turn.text.contains("Paris"), "{kind}: {turn:?}");
    }
}
