//! Groups the edits of one message, its sub-agents' included, for `/undo`.

use hookpoint::Call;
use hookpoint_agent::Agent;

use crate::undo::Journal;

#[hookpoint::extension]
fn undo_journal(this: &Agent, call: &mut Call) {
    if let Some(journal) = Journal::of(this).filter(|_| this.depth() == 0) {
        call.provide(journal);
    }
}
