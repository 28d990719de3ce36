//! How full the model's context is.

use hookpoint_agent::{Agent, Error, Message, Session};
use serde_json::Value;

/// Low for prose and about right for code, so that an estimate errs towards compacting early.
pub const BYTES_PER_TOKEN: usize = 3;
/// A count that implies more than this is not of the whole prompt: the server has cut it, or left out its cache.
const MOST_BYTES_PER_TOKEN: usize = 16;
/// How long the history was after the last summary. The turns within that were counted with what it replaced.
const OUTDATED_KEY: &str = "hookpoint_extensions.length_after_summary";

/// What this monologue has found out.
#[derive(Default)]
struct Known {
    /// The size of the context in tokens, as the server's refusal has shown it.
    limit: Option<usize>,
    /// The bytes of the system prompt and the tools.
    front: Option<usize>,
}

/// How many tokens the model's context holds.
pub fn context_length(agent: &mut Agent) -> Result<usize, Error> {
    let assumed = usize::try_from(agent.model()?.context_length()).unwrap_or(usize::MAX);
    Ok(agent.monologue_state_mut::<Known>().limit.map_or(assumed, |limit| limit.min(assumed)))
}

pub fn learn_context_length(agent: &mut Agent, tokens: usize) {
    agent.monologue_state_mut::<Known>().limit = Some(tokens);
}

/// How many tokens the next prompt will have: the provider's last count, and an estimate of what has come since.
pub async fn next_prompt(agent: &mut Agent) -> Result<usize, Error> {
    let history = of_messages(agent.session().history());
    if let Some(tokens) = counted(agent.session())?.filter(|tokens| history / MOST_BYTES_PER_TOKEN <= *tokens) {
        return Ok(tokens);
    }
    let front = match agent.monologue_state_mut::<Known>().front {
        Some(front) => front,
        None => {
            let tools =
                agent.tools().specs().map(|it| it.name.len() + it.description.len() + it.parameters.to_string().len());
            tools.sum::<usize>() + agent.system_prompt(Vec::new()).await?.iter().map(String::len).sum::<usize>()
        }
    };
    agent.monologue_state_mut::<Known>().front = Some(front);
    Ok((front + history) / BYTES_PER_TOKEN)
}

fn counted(session: &Session) -> Result<Option<usize>, Error> {
    let fresh = session.history().get(session.state(OUTDATED_KEY)?.unwrap_or(0)..).unwrap_or_default();
    Ok(fresh.iter().enumerate().rev().find_map(|(index, message)| {
        let Message::Assistant(turn) = message else { return None };
        let usage = turn.usage.filter(|usage| usage.input_tokens > 0)?;
        let counted = usize::try_from(usage.input_tokens.saturating_add(usage.output_tokens)).ok()?;
        Some(counted.saturating_add(of_messages(&fresh[index + 1..]) / BYTES_PER_TOKEN))
    }))
}

pub fn forget_counts(session: &mut Session) -> Result<(), Error> {
    session.set_state(OUTDATED_KEY, &session.history().len())
}

/// About how many bytes they are sent as.
pub fn of_messages(messages: &[Message]) -> usize {
    messages.iter().map(of_message).sum()
}

pub fn of_message(message: &Message) -> usize {
    match message {
        Message::User { text, .. } | Message::Note { text, .. } | Message::Warning { text, .. } => text.len(),
        Message::Assistant(turn) => {
            let calls: usize = turn.calls.iter().map(|call| call.name.len() + json_size(&call.arguments)).sum();
            // Reasoning that goes back is among the opaque fields, where it may be all that there is of it.
            turn.text.len() + calls + turn.reasoning.len().max(turn.opaque.iter().map(json_size).sum())
        }
        Message::Tool(result) => result.text.len(),
        _ => 0,
    }
}

fn json_size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(json_size).sum(),
        Value::Object(fields) => fields.iter().map(|(name, value)| name.len() + json_size(value)).sum(),
        _ => 4,
    }
}
