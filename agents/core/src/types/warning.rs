use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Tells the model that its turn was unusable.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Warning {
    /// What was wrong.
    pub kind: WarningKind,
    /// The text that the model reads. If it is empty or left as [`new`](Self::new) made it, the built-in extensions
    /// replace it with the usual text for the warning's kind.
    pub text: String,
    /// A detail that goes to the log, and never to the model.
    pub detail: String,
}

impl Warning {
    /// Creates a warning with a generic text, which extensions of [`hist_add_warning`](crate::Agent::hist_add_warning)
    /// may improve on.
    pub fn new(kind: WarningKind, detail: impl Into<String>) -> Self {
        Self { kind, text: "Your last response could not be used. Try again.".to_owned(), detail: detail.into() }
    }
}

/// The ways in which a turn can be unusable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningKind {
    /// The turn had no text and no call.
    Empty,
    /// The turn had reasoning, but no text and no call.
    ReasoningOnly,
    /// The token limit or a content filter ended the turn.
    CutOff,
    /// The model wrote a tool call into its text.
    LeakedCall,
    /// A call had no name, or arguments that are not a whole JSON object.
    MalformedCall,
    /// The turn made the same calls as the turn before, with the same results.
    RepeatedCalls,
}
