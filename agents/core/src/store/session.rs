use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Store;
use super::journal::Journal;
use crate::types::{Error, Message};

/// One conversation: its history, and the state that extensions keep with it.
///
/// One that comes from a [`Store`] saves each change before the method returns.
#[derive(Debug)]
pub struct Session {
    id: String,
    history: Vec<Message>,
    /// One for each message of the history. A rejected turn, which is never sent, has none.
    fingerprints: Vec<Option<u64>>,
    state: BTreeMap<String, Value>,
    journal: Option<Journal>,
}

impl Session {
    /// Refuses a name that no session may have.
    #[doc(hidden)]
    pub fn check_name(name: &str) -> Result<(), Error> {
        super::journal::check_name(name)
    }

    /// A new session that is saved nowhere.
    pub fn in_memory() -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            history: Vec::new(),
            fingerprints: Vec::new(),
            state: BTreeMap::new(),
            journal: None,
        }
    }

    pub(super) fn saved(history: Vec<Message>, state: BTreeMap<String, Value>, journal: Journal) -> Self {
        let fingerprints = history.iter().map(fingerprint).collect();
        Self { id: journal.id().to_owned(), history, fingerprints, state, journal: Some(journal) }
    }

    /// The name that it is saved under, unless it is [in memory](Self::in_memory).
    pub fn name(&self) -> Option<&str> {
        self.journal.as_ref().map(Journal::name)
    }

    /// Where it is saved, unless it is [in memory](Self::in_memory).
    pub fn store(&self) -> Option<&Store> {
        self.journal.as_ref().map(Journal::store)
    }

    /// What tells it from every other session.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What the model is to know of the conversation, oldest first.
    pub fn history(&self) -> &[Message] {
        &self.history
    }

    /// The messages that a model is sent, each with its fingerprint.
    pub(crate) fn to_send(&self) -> impl Iterator<Item = (u64, &Message)> + Clone {
        self.fingerprints
            .iter()
            .zip(&self.history)
            .filter_map(|(fingerprint, message)| Some(((*fingerprint)?, message)))
    }

    /// Adds a message. After an error the session is as it was.
    pub fn append(&mut self, message: Message) -> Result<(), Error> {
        if let Some(journal) = &mut self.journal {
            journal.add(&message, None)?;
        }
        self.fingerprints.push(fingerprint(&message));
        self.history.push(message);
        Ok(())
    }

    /// Puts `summary` in the place of the first `count` messages of the history.
    ///
    /// The store keeps them, for `hookpoint session export`.
    pub fn compact(&mut self, count: usize, summary: Message) -> Result<(), Error> {
        let count = count.min(self.history.len());
        if let Some(journal) = &mut self.journal {
            journal.add(&summary, Some(count))?;
        }
        put_summary(&mut self.fingerprints, count, fingerprint(&summary));
        put_summary(&mut self.history, count, summary);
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
        if let Some(journal) = &mut self.journal {
            journal.set_state(key, &value)?;
        }
        self.state.insert(key.to_owned(), value);
        Ok(())
    }
}

pub(super) fn put_summary<T>(history: &mut Vec<T>, count: usize, summary: T) {
    history.splice(..count.min(history.len()), [summary]);
}

fn fingerprint(message: &Message) -> Option<u64> {
    (!matches!(message, Message::Rejected(_))).then(|| message.fingerprint())
}
