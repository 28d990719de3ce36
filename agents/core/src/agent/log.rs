use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use hookpoint::extensible;

use super::Agent;
use crate::types::{Event, ItemId, ItemKind};

/// The part of the log's state that an agent shares with its sub-agents.
#[derive(Default)]
pub(super) struct Log {
    items: AtomicU64,
    faults: Mutex<BTreeSet<String>>,
}

impl Log {
    pub fn new_item(&self) -> ItemId {
        ItemId(self.items.fetch_add(1, Relaxed) + 1)
    }
}

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Announces a change to the log. The agent itself shows nothing.
    ///
    /// Extend its start to edit what is shown, and its end to show it.
    #[extensible]
    pub fn log(&self, _event: &mut Event) {}

    /// Returns a new item id, which is unique across this agent and its sub-agents.
    pub fn new_item(&self) -> ItemId {
        self.log.new_item()
    }

    /// Logs a complete item, as opposed to one that is streamed.
    pub fn log_item(&self, kind: ItemKind, text: impl Into<String>) {
        self.log(&mut Event::Item { id: self.new_item(), kind, text: text.into() });
    }

    /// Logs a [fault](ItemKind::Fault) in the user's configuration, unless the same text was logged before.
    pub fn log_fault(&self, text: impl Into<String>) {
        let text = text.into();
        let is_new = self.log.faults.lock().unwrap_or_else(PoisonError::into_inner).insert(text.clone());
        if is_new {
            self.log_item(ItemKind::Fault, text);
        }
    }
}
