//! Saves copies of the files that a call is about to change.
//! This is a guard only so that it runs after the user has been asked.

use hookpoint::Call;
use hookpoint_agent::{Access, Agent, Error};
use serde_json::Value;

use crate::undo::{Before, Journal, State};

#[hookpoint::extension(guard)]
fn keep_originals(this: &Agent, tool_name: &str, tool_args: &Value, call: &mut Call) -> Result<(), Error> {
    let Some(journal) = hookpoint::provided::<Journal>() else { return Ok(()) };
    let keep = |access| {
        let (Access::Write(path) | Access::Delete(path)) = access else { return None };
        let state = journal
            .state_of(&path, true)
            .inspect_err(|error| this.log_fault(format!("/undo cannot restore {}: {error}", path.display())));
        Some((path, state.unwrap_or(State::Other)))
    };
    call.insert(Before(this.accesses(tool_name, tool_args)?.into_iter().filter_map(keep).collect()));
    Ok(())
}
