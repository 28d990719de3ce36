use serde::{Deserialize, Serialize};

use crate::ModelError;

/// Why a step of the agent failed.
///
/// It is plain data, so that it can be saved, compared and handed to a plugin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Error {
    /// The agent is set up wrongly, and trying again can't help.
    #[error("{0}")]
    Config(String),
    /// The model could not be reached, or its server failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The model's turn was neither an answer nor a set of calls that can run.
    #[error("the model's response is unusable: {0}")]
    UnusableTurn(String),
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
}

impl From<hookpoint::ExtensionError> for Error {
    fn from(error: hookpoint::ExtensionError) -> Self {
        Self::Extension(error.to_string())
    }
}
