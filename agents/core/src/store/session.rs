use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Message};

/// One conversation: its history, and the state that extensions keep with it.
#[derive(Debug)]
pub struct Session {
    id: String,
    history: Vec<Message>,
    state: BTreeMap<String, Value>,
}

impl Session {
    /// A new session that is saved nowhere.
    pub fn in_memory() -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), history: Vec::new(), state: BTreeMap::new() }
    }

    /// What tells it from every other session.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What the model is to know of the conversation, oldest first.
    pub fn history(&self) -> &[Message] {
        &self.history
    }

    /// Adds a message. After an error the session is as it was.
    pub fn append(&mut self, message: Message) -> Result<(), Error> {
        self.history.push(message);
        Ok(())
    }

    /// Puts `summary` in the place of the first `count` messages of the history.
    pub fn compact(&mut self, count: usize, summary: Message) -> Result<(), Error> {
        self.history.splice(..count.min(self.history.len()), [summary]);
        Ok(())
    }

    /// What was stored under `key`.
    pub fn state<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        self.state
            .get(key)
            .map(T::deserialize)
            .transpose()
            .map_err(|error| Error::Store(format!("the session's `{key}`: {error}")))
    }

    /// Stores a value with the session. Begin `key` with your crate's name.
    pub fn set_state(&mut self, key: &str, value: &impl Serialize) -> Result<(), Error> {
        let value =
            serde_json::to_value(value).map_err(|error| Error::Store(format!("the session's `{key}`: {error}")))?;
        self.state.insert(key.to_owned(), value);
        Ok(())
    }
}
