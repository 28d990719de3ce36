//! State for the log items that are still open.

use hookpoint_agent::{Agent, Error, Event, ItemId, ItemKind, Prompt, Turn};

/// The item of the turn that is streaming, and its text so far.
#[derive(Default)]
pub struct Streaming {
    pub item: Option<(ItemId, String)>,
    /// Set while the agent asks the model for something internal, such as a summary. The reply is then not logged.
    pub is_silent: bool,
}

/// The item of a tool call, kept in its `Call`.
pub struct ToolItem(pub ItemId);

/// Finishes the log item that streamed the turn. A turn that did not stream gets a new item, if it has text.
pub fn finish_turn(agent: &mut Agent, kind: ItemKind, text: &str) {
    let streamed = agent.turn_state_mut::<Streaming>().item.take().map(|(id, _)| id);
    if let Some(id) = streamed.or_else(|| (!text.is_empty()).then(|| agent.new_item())) {
        agent.log(&mut Event::item(id, kind, text));
    }
}

/// Asks the model for something internal, without logging its reply.
pub async fn call_silently(agent: &mut Agent, prompt: &Prompt) -> Result<Turn, Error> {
    agent.turn_state_mut::<Streaming>().is_silent = true;
    let turn = agent.call_model(prompt).await;
    agent.turn_state_mut::<Streaming>().is_silent = false;
    turn
}
