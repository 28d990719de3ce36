//! Records the system prompt's size, which `compact` needs when the provider counts no tokens.

use hookpoint_agent::{Agent, Error, Prompt, Turn};

use crate::compaction::size;

#[hookpoint::extension]
fn note_prompt_size(this: &mut Agent, prompt: &Prompt, result: &Result<Turn, Error>) {
    if let Ok(turn) = result {
        // An error here must not discard the turn. A failing store is reported when the turn is saved.
        let _ = size::note_system_prompt(this.session_mut(), prompt, turn);
    }
}
