//! Records what a call has made of its files, for `/undo`.
//! This runs after Claude Code's hooks, which may have formatted them.

use hookpoint::Call;
use hookpoint_agent::Agent;

use crate::undo::Edit;

#[hookpoint::extension]
fn record_changes(this: &Agent, call: &mut Call) {
    let has_run = !call.skipped();
    if let Some(edit) = call.get_mut::<Edit>()
        && let Err(error) = edit.end(has_run)
    {
        this.log_fault(format!("the end of an edit cannot be recorded for /undo: {error}"));
    }
}
