//! Turns text that is exactly one call to an offered tool into a real call.
//! The call is then approved and run like any other.

use hookpoint_agent::{Agent, StopReason, ToolCall, Turn};

use crate::leaks::whole_call;

#[hookpoint::extension]
fn run_leaked_call(this: &Agent, turn: &mut Turn) {
    let is_cut = matches!(turn.stop, StopReason::TokenLimit | StopReason::Filtered);
    if is_cut || !turn.calls.is_empty() || !turn.malformed_calls.is_empty() {
        return;
    }
    if let Some(call) = whole_call(&turn.text).filter(|call| this.tools().get(&call.name).is_ok()) {
        let id = format!("call_{}", uuid::Uuid::new_v4().simple());
        turn.calls.push(ToolCall::new(id, call.name, call.arguments.into()));
        turn.text.clear();
    }
}
