//! The log: what a front end shows of a run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Usage, WarningKind};

/// Identifies one item of an agent's log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ItemId(pub(crate) u64);

/// A change to the log. An item may begin and grow, and is finished once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// More of a turn's text. Whether it is an answer, commentary or rejected is known only when the item is finished.
    #[non_exhaustive]
    Text {
        /// The turn's item.
        id: ItemId,
        /// The new text.
        delta: String,
    },
    /// More of a turn's reasoning.
    #[non_exhaustive]
    Reasoning {
        /// The turn's item.
        id: ItemId,
        /// The new text.
        delta: String,
    },
    /// A tool call is about to be checked and run.
    #[non_exhaustive]
    ToolCall {
        /// The call's item.
        id: ItemId,
        /// The tool's name.
        name: String,
        /// Its arguments, as the model gave them.
        arguments: Value,
    },
    /// An item is complete.
    #[non_exhaustive]
    Item {
        /// The item.
        id: ItemId,
        /// The kind of item.
        #[serde(flatten)]
        kind: ItemKind,
        /// The item's whole text, which replaces any that was streamed.
        text: String,
    },
    /// What a request to the model cost.
    Usage(Usage),
}

impl Event {
    /// Creates a [`Text`](Self::Text) event.
    pub fn text(id: ItemId, delta: impl Into<String>) -> Self {
        Self::Text { id, delta: delta.into() }
    }

    /// Creates a [`Reasoning`](Self::Reasoning) event.
    pub fn reasoning(id: ItemId, delta: impl Into<String>) -> Self {
        Self::Reasoning { id, delta: delta.into() }
    }

    /// Creates a [`ToolCall`](Self::ToolCall) event.
    pub fn tool_call(id: ItemId, name: impl Into<String>, arguments: Value) -> Self {
        Self::ToolCall { id, name: name.into(), arguments }
    }

    /// Creates an [`Item`](Self::Item) event.
    pub fn item(id: ItemId, kind: ItemKind, text: impl Into<String>) -> Self {
        Self::Item { id, kind, text: text.into() }
    }
}

/// The kind of a finished log item.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ItemKind {
    /// The model's answer.
    Answer,
    /// Text that the model wrote alongside its tool calls.
    Commentary,
    /// A turn that was unusable or broke off. It is not the answer.
    Rejected,
    /// A tool's output.
    ToolOutput,
    /// Why a tool call failed or was refused.
    ToolError,
    /// The detail of a warning to the model.
    Warning {
        /// The warning's kind.
        warning: WarningKind,
    },
    /// Something that the user may want to know, such as a retry.
    Notice,
    /// Part of the user's configuration cannot be used, and the run goes on without that part.
    Fault,
    /// Why the run stopped.
    Error,
}
