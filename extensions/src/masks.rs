//! Telling a `[masked]` that stands for a key from one that is only text.

use hookpoint_agent::{Agent, Error, Message, Secrets};

const STATE_KEY: &str = "hookpoint_extensions.has_masked_key";

/// Whether the model may have read `[masked]` in place of an API key, in this process or earlier in the session.
pub fn has_masked_key(agent: &Agent) -> bool {
    let has_mask = |message: &Message| match message {
        Message::Tool(result) => result.text.contains(Secrets::MASK),
        Message::Note { text, .. } => text.contains(Secrets::MASK),
        _ => false,
    };
    // A session saved by version 0.1.0 has no such record, so any mask in it may stand for a key.
    let in_session = || match agent.session().state(STATE_KEY) {
        Ok(Some(recorded)) => recorded,
        _ => agent.session().history().iter().any(has_mask),
    };
    agent.tool_context().secrets().has_masked() || in_session()
}

/// Saves the answer of [`has_masked_key`] with the session.
pub fn remember(agent: &mut Agent) -> Result<(), Error> {
    let has_masked_key = has_masked_key(agent);
    agent.session_mut().set_state(STATE_KEY, &has_masked_key)
}

/// Whether `text` contains the mask, even if it is escaped for `sed` or a shell.
pub fn holds_mask(text: &str) -> bool {
    text.replace('\\', "").contains(Secrets::MASK)
}

/// Counts the masks in `text` that stand where a value could. A mask that follows two plain words is taken as prose.
pub fn count_as_values(text: &str) -> usize {
    let is_in_sentence = |before: &str| {
        let line = before.rsplit('\n').next().unwrap_or_default().trim_end_matches(['`', '"', '\'']);
        let words = line.split_whitespace().rev().take(2);
        line.ends_with(' ') && words.filter(|word| word.chars().all(char::is_alphabetic)).count() == 2
    };
    text.match_indices(Secrets::MASK).filter(|&(at, _)| !is_in_sentence(&text[..at])).count()
}
