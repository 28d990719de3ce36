//! Finishes the log item of a turn that broke off, so that a retry streams into a new item.

use hookpoint_agent::{Agent, Error, ItemKind, Turn};

use crate::items::{Streaming, finish_turn};

#[hookpoint::extension]
fn log_broken_turn(this: &mut Agent, result: &Result<Turn, Error>) {
    if let (Err(_), Some((_, text))) = (result, &mut this.turn_state_mut::<Streaming>().item) {
        let text = std::mem::take(text);
        finish_turn(this, ItemKind::Rejected, &text);
    }
}
