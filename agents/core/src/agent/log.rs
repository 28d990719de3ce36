use std::sync::atomic::Ordering::Relaxed;

use hookpoint::extensible;

use crate::{Agent, Event, ItemId, ItemKind};

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Announces a change to the log. The agent itself shows nothing.
    ///
    /// Extend its start to edit what is shown, and its end to show it.
    #[extensible]
    pub fn log(&self, _event: &mut Event) {}

    /// An id that no item of this agent has yet.
    pub fn new_item(&self) -> ItemId {
        ItemId(self.items.fetch_add(1, Relaxed) + 1)
    }

    /// Logs an item that is complete at once.
    pub fn log_item(&self, kind: ItemKind, text: impl Into<String>) {
        self.log(&mut Event::Item { id: self.new_item(), kind, text: text.into() });
    }
}
