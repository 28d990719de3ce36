//! A conversation, in terms that belong to no provider.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Error, Image, WarningKind};

/// One entry of the history.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "role", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Message {
    /// What the user said.
    #[non_exhaustive]
    User {
        /// The user's words.
        text: String,
        /// The pictures that go with the text.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// What the model said.
    Assistant(Turn),
    /// The result of one of the model's tool calls.
    Tool(ToolResult),
    /// A turn that was unusable. It is saved, but never run, shown as the answer or sent again.
    Rejected(Turn),
    /// Tells the model that its turn was unusable. It is sent in the user's role.
    #[non_exhaustive]
    Warning {
        /// What was wrong.
        kind: WarningKind,
        /// What the model reads.
        text: String,
    },
    /// Anything else that the agent tells the model, such as an error to repair or the summary of
    /// an earlier history. It is sent in the user's role.
    #[non_exhaustive]
    Note {
        /// What the model reads.
        text: String,
    },
}

impl Message {
    /// Creates a [`User`](Self::User) message.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), images: Vec::new() }
    }

    /// A hash of the message, which is stable only within this process.
    pub(crate) fn fingerprint(&self) -> u64 {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        HASHER.hash_one(self)
    }

    /// Creates a [`Note`](Self::Note).
    pub fn note(text: impl Into<String>) -> Self {
        Self::Note { text: text.into() }
    }

    /// The pictures that go with the message.
    pub fn images(&self) -> &[Image] {
        match self {
            Self::User { images, .. } | Self::Tool(ToolResult { images, .. }) => images,
            _ => &[],
        }
    }
}

/// Everything that a model produced in response to one prompt.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Turn {
    /// The answer, or commentary if there are calls.
    pub text: String,
    /// The reasoning that the provider disclosed.
    pub reasoning: String,
    /// The calls that arrived whole, in order.
    pub calls: Vec<ToolCall>,
    /// The calls that arrived malformed or incomplete. They never run and are never sent back.
    pub malformed_calls: Vec<MalformedCall>,
    /// Why the model stopped.
    pub stop: StopReason,
    /// The provider's explanation, if it gave one, of a turn that it [filtered](StopReason::Filtered).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_detail: Option<String>,
    /// What the turn cost. If a model leaves it out, the agent puts in an estimate.
    pub usage: Option<Usage>,
    /// Fields that the provider wants back unchanged, such as signatures of reasoning.
    pub opaque: Vec<Value>,
}

/// A model's request to run a tool.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolCall {
    /// Pairs the call with its [`ToolResult`].
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments, as a JSON object.
    pub arguments: Value,
}

impl ToolCall {
    /// Creates a call of the tool `name`.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Value) -> Self {
        Self { id: id.into(), name: name.into(), arguments }
    }
}

/// A call without a name, or with arguments that are not a JSON object.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MalformedCall {
    /// The tool's name, as far as it arrived.
    pub name: String,
    /// The arguments, as they arrived.
    pub raw_arguments: String,
}

impl MalformedCall {
    /// Creates a malformed call from the parts that arrived.
    pub fn new(name: impl Into<String>, raw_arguments: impl Into<String>) -> Self {
        Self { name: name.into(), raw_arguments: raw_arguments.into() }
    }
}

/// The outcome of a [`ToolCall`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolResult {
    /// The id of the call.
    pub call_id: String,
    /// The tool's name, by which some providers pair a result with its call.
    pub name: String,
    /// The tool's output, or the error's message.
    pub text: String,
    /// Whether the call failed or was refused.
    pub is_error: bool,
    /// The pictures that go with the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl ToolResult {
    /// Records how `call` went.
    pub fn new(call: &ToolCall, outcome: Result<String, Error>) -> Self {
        Self {
            call_id: call.id.clone(),
            name: call.name.clone(),
            is_error: outcome.is_err(),
            images: Vec::new(),
            text: outcome.unwrap_or_else(|error| error.to_string()),
        }
    }
}

/// Why a model stopped.
///
/// No variant stands for "called tools": providers report that unreliably, so go by
/// [`Turn::calls`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// The model finished its turn.
    #[default]
    Finished,
    /// The model reached the token limit.
    TokenLimit,
    /// The model refused, or the provider's content filter cut it off.
    Filtered,
    /// Any other reason, as the provider named it.
    Other(String),
}

/// The tokens used by one turn, or by several together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens in the prompt, cached ones included.
    pub input_tokens: u64,
    /// Tokens of the prompt that came from the provider's cache.
    pub cached_tokens: u64,
    /// Tokens produced.
    pub output_tokens: u64,
    /// Whether any of the tokens were estimated from the size of the text, because a provider did not count them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.estimated = self.estimated || more.estimated;
    }
}
