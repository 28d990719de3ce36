//! Telling what a user wrote from the data that shares a message with it.

use std::sync::{Arc, Mutex, PoisonError};

use hookpoint::Scope;

/// The part of a message that the user wrote. It is [provided](hookpoint::provided) to all the work on that message.
///
/// The rest is data, such as piped text or what an extension has added, and must never be taken as a request.
#[derive(Debug, Clone, Default)]
pub struct OwnWords {
    typed: String,
    of_command: Arc<Mutex<String>>,
}

impl OwnWords {
    /// Marks `typed` as the user's.
    pub fn new(typed: &str) -> Self {
        Self { typed: typed.to_owned(), of_command: Arc::default() }
    }

    /// Returns the words of the message at work. Outside a message there are none.
    pub fn current() -> Self {
        hookpoint::provided::<Self>().map(|words| Self::clone(&words)).unwrap_or_default()
    }

    /// What the user typed.
    pub fn typed(&self) -> &str {
        &self.typed
    }

    /// The text that the typed command stands for, without any data that was filled in.
    pub fn of_command(&self) -> String {
        self.of_command.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Sets [`of_command`](Self::of_command), for this value and its clones.
    pub fn set_of_command(&self, text: String) {
        *self.of_command.lock().unwrap_or_else(PoisonError::into_inner) = text;
    }

    pub(super) fn scope(self) -> Scope {
        Scope::builder().provide(self).build().expect("it has no extension")
    }
}
