//! How full the model's context is.

use hookpoint_agent::estimate;
pub use hookpoint_agent::estimate::{BYTES_PER_TOKEN, of_message};
use hookpoint_agent::{Agent, Error, Message, Prompt, Session, Turn, Usage};

/// A token count that implies more bytes per token than this cannot cover the whole prompt.
/// The server has truncated the prompt, or left cached tokens out of the count.
const MOST_BYTES_PER_TOKEN: usize = 16;
/// The session state key for the history's length after the last summary.
/// Turns up to there have outdated token counts, which include the messages that the summary replaced.
const OUTDATED_KEY: &str = "hookpoint_extensions.length_after_summary";

/// The session state key for the last system prompt's size in bytes, used when a provider gives no token counts.
/// Building the prompt again just to measure it would run its extensions twice.
const SYSTEM_KEY: &str = "hookpoint_extensions.system_prompt_size";
/// A smaller change in the system prompt's size is not worth saving.
const SYSTEM_STEP: usize = 1024;

/// The context length in tokens, as this monologue has learnt it from a server's "too long" error.
#[derive(Default)]
struct KnownLimit(Option<usize>);

/// How many tokens the model's context holds.
pub fn context_length(agent: &mut Agent) -> Result<usize, Error> {
    let assumed = usize::try_from(agent.model()?.context_length()).unwrap_or(usize::MAX);
    Ok(agent.monologue_state_mut::<KnownLimit>().0.map_or(assumed, |limit| limit.min(assumed)))
}

pub fn learn_context_length(agent: &mut Agent, tokens: usize) {
    agent.monologue_state_mut::<KnownLimit>().0 = Some(tokens);
}

/// Estimates the next prompt's tokens: the provider's last count, plus an estimate for the messages added since.
pub fn next_prompt(agent: &Agent) -> Result<usize, Error> {
    let history = of_messages(agent.session().history());
    if let Some(tokens) = counted(agent.session())?.filter(|tokens| history / MOST_BYTES_PER_TOKEN <= *tokens) {
        return Ok(tokens);
    }
    let system = agent.session().state(SYSTEM_KEY)?.unwrap_or(0usize);
    Ok(system.saturating_add(of_tools(agent) + history) / BYTES_PER_TOKEN)
}

/// Saves the system prompt's size in the session, unless the provider's token count includes it.
pub fn note_system_prompt(session: &mut Session, prompt: &Prompt, turn: &Turn) -> Result<(), Error> {
    let (bytes, counted) = (prompt.system.len(), reported(turn).unwrap_or_default().input_tokens);
    let is_counted = counted >= (bytes / MOST_BYTES_PER_TOKEN) as u64;
    if is_counted || bytes.abs_diff(session.state(SYSTEM_KEY)?.unwrap_or(0)) < SYSTEM_STEP {
        return Ok(());
    }
    session.set_state(SYSTEM_KEY, &bytes)
}

/// Estimates the next prompt's tokens from the provider's last count.
/// `None` if there is no count since the last summary.
pub fn counted(session: &Session) -> Result<Option<usize>, Error> {
    let fresh = session.history().get(session.state(OUTDATED_KEY)?.unwrap_or(0)..).unwrap_or_default();
    Ok(fresh.iter().enumerate().rev().find_map(|(index, message)| {
        let Message::Assistant(turn) = message else { return None };
        let usage = reported(turn).filter(|usage| usage.input_tokens > 0)?;
        let counted = usize::try_from(usage.input_tokens.saturating_add(usage.output_tokens)).ok()?;
        Some(counted.saturating_add(of_messages(&fresh[index + 1..]) / BYTES_PER_TOKEN))
    }))
}

pub fn forget_counts(session: &mut Session) -> Result<(), Error> {
    session.set_state(OUTDATED_KEY, &session.history().len())
}

pub fn of_tools(agent: &Agent) -> usize {
    agent.tools().specs().map(estimate::of_tool).sum()
}

/// Estimates how many bytes `messages` take up in a request.
pub fn of_messages(messages: &[Message]) -> usize {
    messages.iter().map(of_message).sum()
}

/// The turn's usage, if it is the provider's own count.
fn reported(turn: &Turn) -> Option<Usage> {
    turn.usage.filter(|usage| !usage.estimated)
}
