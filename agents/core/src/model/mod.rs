//! The `Model` trait, and the built-in providers that implement it.

mod aliases;
mod catalog;
mod context_lengths;
mod families;
mod options;
mod providers;
mod recording;
mod remote;
mod round_robin;
mod wire;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use catalog::ModelCatalog;
pub use options::{ModelOptions, ReasoningEffort};
pub use recording::record;

use crate::types::{Message, ModelError, ToolSpec, Turn, Usage, estimate};

/// A language model. Implement it with `#[async_trait]`, or get one from a [`ModelCatalog`].
///
/// ```
/// use hookpoint_agent::{Model, ModelError, Prompt, StreamEvent, StreamSink, Turn, Usage};
///
/// struct Counter;
///
/// #[async_trait::async_trait]
/// impl Model for Counter {
///     async fn respond(&self, prompt: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
///         if prompt.options.temperature.is_some() {
///             return Err(ModelError::Protocol { reason: "counting has no temperature".into() });
///         }
///         let (mut turn, mut usage) = (Turn::default(), Usage::default());
///         turn.text = prompt.messages.len().to_string();
///         usage.output_tokens = 1;
///         turn.usage = Some(usage);
///         sink.send(StreamEvent::Text(turn.text.clone())).await;
///         Ok(turn)
///     }
/// }
/// ```
#[async_trait]
pub trait Model: Send + Sync {
    /// Produces one turn, and sends its pieces to `sink` as they arrive.
    ///
    /// A stream that breaks off is an error, never a short turn.
    async fn respond(&self, prompt: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError>;

    /// How many tokens the context holds. If the provider sets room aside for the output, that room is not counted.
    fn context_length(&self) -> u64 {
        context_lengths::DEFAULT
    }
}

/// Receives a turn piece by piece.
#[async_trait]
pub trait StreamSink: Send {
    /// Receives the next piece of the turn.
    async fn send(&mut self, event: StreamEvent);
}

/// One request to a model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Prompt {
    /// The system prompt. An empty one is not sent.
    pub system: String,
    /// The conversation, oldest first.
    pub messages: Vec<Message>,
    /// The tools on offer.
    pub tools: Vec<ToolSpec>,
    /// How the model is asked to answer.
    #[serde(skip_serializing_if = "ModelOptions::is_empty")]
    pub options: ModelOptions,
    #[serde(skip)]
    pub(crate) fingerprints: Fingerprints,
}

/// The cached fingerprints of a prompt's messages. Only the loop sets them, once the prompt can no longer change.
#[derive(Default)]
pub(crate) struct Fingerprints(pub Option<Vec<u64>>);

/// A clone starts with no fingerprints, since the cloned prompt may be changed.
impl Clone for Fingerprints {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl PartialEq for Fingerprints {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for Fingerprints {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

impl Prompt {
    /// Returns what `turn` cost as the answer to this prompt. A count that the provider left out is estimated.
    pub(crate) fn usage_of(&self, turn: &Turn) -> Usage {
        let tokens = |bytes: usize| bytes.div_ceil(estimate::BYTES_PER_TOKEN) as u64;
        let mut usage = turn.usage.unwrap_or_default();
        if usage.input_tokens == 0 {
            let messages: usize = self.messages.iter().map(estimate::of_message).sum();
            let tools: usize = self.tools.iter().map(estimate::of_tool).sum();
            usage.input_tokens = tokens(self.system.len() + messages + tools);
            usage.estimated = true;
        }
        if usage.output_tokens == 0 {
            let malformed: usize = turn.malformed_calls.iter().map(|call| call.raw_arguments.len()).sum();
            usage.output_tokens = tokens(estimate::of_turn(turn) + malformed);
            usage.estimated |= usage.output_tokens > 0;
        }
        usage
    }

    pub(crate) fn fingerprints(&self) -> Vec<u64> {
        self.fingerprints.0.clone().unwrap_or_else(|| self.messages.iter().map(Message::fingerprint).collect())
    }
}

/// A piece of a turn that is still arriving.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "delta", rename_all = "snake_case")]
#[non_exhaustive]
pub enum StreamEvent {
    /// More of [`Turn::text`].
    Text(String),
    /// More of [`Turn::reasoning`].
    Reasoning(String),
}
