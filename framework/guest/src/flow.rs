//! What an extension returns to steer a call. These mirror the types of `hookpoint`.

use std::error::Error;
use std::{fmt, io};

/// A start extension's decision: whether to run the body or to return a result in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Start<R> {
    /// Continues the call. An earlier extension's `Return` still stands.
    Continue,
    /// Skips the body and uses this result. Guards still run.
    Return(R),
}

/// An end extension's decision. Only a linked extension can retry, so there is no choice to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum End {
    /// Continues with the next extension.
    Continue,
}

/// An error that is only a text: that of a call which has failed, or of a host function.
///
/// To take `error`, or a `result` that is a `Result`, use an error type that converts from this one. `String`,
/// `io::Error`, `Box<dyn Error>` and `anyhow::Error` already do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExtensionError {
    message: String,
}

impl ExtensionError {
    /// Creates an error that displays as `message`.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}

impl fmt::Display for ExtensionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for ExtensionError {}

impl From<ExtensionError> for String {
    fn from(error: ExtensionError) -> Self {
        error.message
    }
}

impl From<ExtensionError> for io::Error {
    fn from(error: ExtensionError) -> Self {
        io::Error::other(error)
    }
}
