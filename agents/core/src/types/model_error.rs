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
        /// What the network said.
        reason: String,
    },
    /// The server answered with an HTTP error.
    #[error("the model's server answered HTTP {status}: {message}")]
    Status {
        /// The HTTP status.
        status: u16,
        /// How long the server's `Retry-After` header asks to wait.
        retry_after: Option<Duration>,
        /// The server's explanation.
        message: String,
    },
    /// The stream broke off, fell silent or reported an error before the turn was complete.
    #[error("the model's response broke off: {reason}")]
    Dropped {
        /// How it ended.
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
}
