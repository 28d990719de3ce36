//! Finishes a call's log item with what the model will read.

use hookpoint::Call;
use hookpoint_agent::FinishedOutput;
use hookpoint_agent::{Agent, Error, Event, ItemKind};

use crate::items::ToolItem;

#[hookpoint::extension]
fn log_item(this: &Agent, result: &Result<String, Error>, call: &Call) {
    // The user has already seen that command and its output.
    if hookpoint::provided::<FinishedOutput>().is_some() {
        return;
    }
    let id = call.get().map_or_else(|| this.new_item(), |&ToolItem(id)| id);
    let (kind, text) = match result {
        Ok(output) => (ItemKind::ToolOutput, output.clone()),
        Err(error) => (ItemKind::ToolError, error.to_string()),
    };
    this.log(&mut Event::item(id, kind, text));
}
