use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a model gave no turn, in enough detail to decide on a retry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ModelError {
    /// No connection was made.
    #[error("cannot connect to {server}: {reason}")]
    Unreachable {
        /// The server's scheme, host and port.
        server: String,
        /// The network's error message.
        reason: String,
    },
    /// The server answered with an HTTP error.
    #[error("the model's server answered HTTP {status}: {message}")]
    Status {
        /// The HTTP status.
        status: u16,
        /// How long the server asks to wait.
        retry_after: Option<Duration>,
        /// The server's explanation.
        message: String,
    },
    /// The stream broke off, fell silent or reported an error before the turn was complete.
    #[error("the model's response broke off: {reason}")]
    Dropped {
        /// How the stream ended.
        reason: String,
    },
    /// The request could not be written, or the response could not be understood.
    #[error("cannot talk to the model: {reason}")]
    Protocol {
        /// What was wrong.
        reason: String,
    },
    /// A recording could not be written, or has no turn left to play.
    #[error("{reason}")]
    Recording {
        /// The file, and what was wrong with it.
        reason: String,
    },
    /// The server reported an error that retrying would not fix, such as a quota that is used up.
    #[error("the model's server gave up ({code}): {message}")]
    Failed {
        /// The provider's code for the error.
        code: String,
        /// The server's explanation.
        message: String,
    },
    /// The model or its provider refused the conversation, and would refuse it again.
    #[error(
        "the model's provider refused: {reason}. Later messages of this session may be refused too; /clear begins a new one, and /model chooses another model"
    )]
    Refused {
        /// The provider's explanation.
        reason: String,
    },
}
