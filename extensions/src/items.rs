//! The log items that are open.

use hookpoint_agent::{Agent, Event, ItemId, ItemKind};

/// The item of the turn that is streaming, and its text so far.
#[derive(Default)]
pub struct Streaming {
    pub item: Option<(ItemId, String)>,
    /// The agent is asking the model for its own ends, so the reply is no item.
    pub is_silent: bool,
}

/// The item of a tool call, kept in its `Call`.
pub struct ToolItem(pub ItemId);

/// Finishes the item that streamed the turn. A turn that did not stream gets one if it has text.
pub fn finish_turn(agent: &mut Agent, kind: ItemKind, text: &str) {
    let streamed = agent.turn_state_mut::<Streaming>().item.take().map(|(id, _)| id);
    if let Some(id) = streamed.or_else(|| (!text.is_empty()).then(|| agent.new_item())) {
        agent.log(&mut Event::item(id, kind, text));
    }
}
