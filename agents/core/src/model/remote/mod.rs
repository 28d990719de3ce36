//! Models behind an HTTP API. No type of `genai` leaves the `model` module.

mod convert;
mod failure;
mod openai_calls;

use std::sync::mpsc;
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use genai::chat::{ChatOptions, ChatStreamEvent, ReasoningEffort};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use reqwest::Url;
use serde_json::json;

use self::openai_calls::CallAssembler;
use super::providers::Provider;
use crate::{Error, Model, ModelError, Prompt, StreamEvent, StreamSink, Turn};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Long, because a model may reason for minutes before its first word.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct RemoteModel {
    client: Client,
    provider: &'static Provider,
    name: String,
    base_url: Url,
    key: Option<String>,
}

impl RemoteModel {
    pub fn new(provider: &'static Provider, name: &str, base_url: Url, key: Option<String>) -> Result<Self, Error> {
        let client = client(&base_url)
            .map_err(|error| Error::Config(format!("cannot set up HTTP: {}", failure::root_cause(&*error))))?;
        Ok(Self { client, provider, name: name.to_owned(), base_url, key })
    }

    fn target(&self) -> ServiceTarget {
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.base_url.as_str()),
            // genai insists on a key, and a server that needs none ignores it.
            auth: AuthData::from_single(self.key.as_deref().unwrap_or("none")),
            model: ModelIden::new(self.provider.adapter, self.name.clone()),
        }
    }

    fn options(&self) -> ChatOptions {
        ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_content(true)
            // Without this, signatures of reasoning are lost too.
            .with_capture_reasoning_content(true)
            // genai reads `a::` and `-high` in a name as directions to itself. A budget, which
            // this API never sends, and a name of our own in the body keep the name as given.
            .with_reasoning_effort(ReasoningEffort::Budget(0))
            .with_extra_body(json!({ "model": self.name }))
    }
}

#[async_trait]
impl Model for RemoteModel {
    async fn respond(&self, prompt: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        let (sender, fragments) = mpsc::channel();
        let options = self.options().with_raw_frame_fn(move |_, frame| {
            for fragment in openai_calls::fragments(frame.data) {
                // The receiver outlives the stream that calls this.
                let _ = sender.send(fragment);
            }
        });
        let request = convert::request(prompt);
        let response = self.client.exec_chat_stream(self.target(), request, Some(&options)).await;
        let mut stream = response.map_err(|error| self.explain(&error))?.stream;

        while let Some(event) = stream.next().await {
            match event.map_err(|error| self.explain(&error))? {
                ChatStreamEvent::Chunk(chunk) => sink.send(StreamEvent::Text(chunk.content)).await,
                ChatStreamEvent::ReasoningChunk(chunk) => {
                    sink.send(StreamEvent::Reasoning(chunk.content)).await;
                }
                ChatStreamEvent::End(end) => {
                    let mut turn = convert::turn(end)?;
                    CallAssembler::from_iter(fragments.try_iter()).add_to(&mut turn);
                    return Ok(turn);
                }
                _ => {}
            }
        }
        // genai raises nothing when a stream just stops.
        Err(ModelError::Dropped { reason: "the stream closed before its end".to_owned() })
    }
}

fn client(base_url: &Url) -> Result<Client, genai::BoxError> {
    // This fails only if the program has chosen a provider already, which serves as well.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http = reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(SILENCE_TIMEOUT);
    if base_url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails on a system that has none.
        http = http.tls_certs_only([]);
    }
    Ok(Client::builder().with_reqwest(http.build()?).build()?)
}
