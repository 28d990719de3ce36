//! Finishes the log item that streamed a turn, now that we know whether it is an answer, commentary or rejected.

use hookpoint_agent::{Agent, Error, ItemKind, Turn};

use crate::items::finish_turn;

#[hookpoint::extension]
fn log_item(this: &mut Agent, turn: &Turn, rejected: bool, result: &Result<(), Error>) {
    let kind = match (rejected || result.is_err(), turn.calls.is_empty()) {
        (true, _) => ItemKind::Rejected,
        (false, true) => ItemKind::Answer,
        (false, false) => ItemKind::Commentary,
    };
    finish_turn(this, kind, &turn.text);
}
