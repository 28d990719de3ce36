//! Opens a call's log item, before any extension can refuse the call.

use hookpoint::Call;
use hookpoint_agent::FinishedOutput;
use hookpoint_agent::{Agent, Event};
use serde_json::Value;

use crate::items::ToolItem;

#[hookpoint::extension]
fn log_item(this: &Agent, tool_name: &str, tool_args: &Value, call: &mut Call) {
    // The user has already seen that command and its output.
    if hookpoint::provided::<FinishedOutput>().is_some() {
        return;
    }
    let id = this.new_item();
    this.log(&mut Event::tool_call(id, tool_name, tool_args.clone()));
    call.insert(ToolItem(id));
}
