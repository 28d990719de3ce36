use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ModelError;

/// Why a step of the agent failed.
///
/// It is plain data, so that it can be saved, compared and handed to a plugin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Error {
    /// The agent is set up wrongly, and trying again can't help.
    #[error("{0}")]
    Config(String),
    /// The model could not be reached, or its server failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The session could not be read or saved.
    #[error("{0}")]
    Store(String),
    /// The host could not write its output.
    #[error("{0}")]
    Output(String),
    /// The user said something while the agent was working. It holds their words.
    #[error("the user interjected")]
    Interjection(String),
    /// An error that the model may be able to fix, if it reads this text.
    #[error("{0}")]
    Repairable(String),
    /// A tool could not do what it was asked. The model reads this text.
    #[error("{0}")]
    Tool(String),
    /// A policy forbade the step.
    #[error("refused: {0}")]
    Refused(String),
    /// The loop was stopped before it reached an answer.
    #[error("{0}")]
    LoopLimit(String),
    /// An extension failed.
    #[error("{0}")]
    Extension(String),
    /// The task was cancelled.
    #[error("interrupted")]
    Cancelled,
    /// An extension ended the run on purpose. No other extension can undo that.
    #[error("stopped: {0}")]
    Stopped(String),
}

/// The prefix that marks a plugin's failure as a `Stop`. The Python and Luau modules have the same prefix.
const STOP_MARK: &str = "\u{3}stop: ";

impl From<hookpoint::ExtensionError> for Error {
    fn from(error: hookpoint::ExtensionError) -> Self {
        let text = error.to_string();
        text.strip_prefix(STOP_MARK).map(|reason| Self::Stopped(reason.to_owned())).unwrap_or(Self::Extension(text))
    }
}
