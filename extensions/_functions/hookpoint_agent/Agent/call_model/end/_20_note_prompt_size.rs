//! Notes the size of the system prompt, by which `compact` judges where the provider counts no tokens.

use hookpoint_agent::{Agent, Error, Prompt, Turn};

use crate::compaction::size;

#[hookpoint::extension]
fn note_prompt_size(this: &mut Agent, prompt: &Prompt, result: &Result<Turn, Error>) {
    if let Ok(turn) = result {
        // The turn stands. A failing store is reported when that is saved.
        let _ = size::note_system_prompt(this.session_mut(), prompt, turn);
    }
}
