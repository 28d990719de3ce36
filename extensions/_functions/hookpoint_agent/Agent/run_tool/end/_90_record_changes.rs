//! Records what a call has changed, for `/diff` and `/undo`.
//! This runs after Claude Code's hooks, which may have formatted the file.

use hookpoint::Call;
use hookpoint_agent::Agent;

use crate::undo::{Before, Journal};

#[hookpoint::extension]
fn record_changes(this: &Agent, call: &Call) {
    let (Some(journal), Some(Before(files))) = (hookpoint::provided::<Journal>(), call.get()) else { return };
    for (path, before) in files.iter().filter(|_| !call.skipped()) {
        if let Err(error) = journal.record(path.clone(), before.clone()) {
            this.log_fault(format!("/undo cannot restore {}: {error}", path.display()));
        }
    }
}
