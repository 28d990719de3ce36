//! Replaces the older part of a long history with the model's summary of it.

use hookpoint_agent::{Agent, Error, ItemKind, Message, settings};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::compaction::{self, Failure};

/// The most requests that it spends on one summary without being asked.
const MOST_PARTS: usize = 100;
/// How many messages must be added after a first failure, before it tries again. Each failure doubles it.
const FIRST_PAUSE: usize = 4;
const PAUSE_KEY: &str = "hookpoint_extensions.compaction_pause";

/// The wait after a failed summary. It is saved, since each of a session's runs may be a new process.
#[derive(Serialize, Deserialize)]
struct Pause {
    /// The length of the history at the failure.
    since: usize,
    messages: usize,
}

#[hookpoint::extension]
async fn compact(this: &mut Agent) -> Result<(), Error> {
    let limit = compaction::context_size(this)? / 100 * usize::from(settings().compact_at_percent);
    let (history, length) = (this.session().history(), this.session().history().len());
    let pause = this.session().state::<Option<Pause>>(PAUSE_KEY)?.flatten();
    let is_short = limit == 0 || history.iter().map(size).sum::<usize>() <= limit;
    let pause = match pause {
        // Something else, such as `/compact`, has made room.
        Some(pause) if is_short || length < pause.since => return end_pause(this),
        Some(pause) if length - pause.since < pause.messages => return Ok(()),
        None if is_short => return Ok(()),
        over => over,
    };
    let Some(count) = older_part(history, limit / 4) else { return Ok(()) };

    match compaction::summarise(this, count, MOST_PARTS).await {
        Ok(done) => {
            this.log_item(ItemKind::Notice, done);
            pause.map_or(Ok(()), |_| end_pause(this))
        }
        // These are not the summary's failures, and the loop must see them.
        Err(Failure::Error(
            error @ (Error::Interjection(_) | Error::Store(_) | Error::LoopLimit(_) | Error::Cancelled),
        )) => Err(error),
        Err(failure) => {
            let messages = pause.map_or(FIRST_PAUSE, |pause| pause.messages.saturating_mul(2));
            let notice = format!("{failure}; the next try is in {messages} messages, or at once with /compact");
            this.log_item(ItemKind::Notice, notice);
            this.session_mut().set_state(PAUSE_KEY, &Pause { since: length, messages })
        }
    }
}

fn end_pause(agent: &mut Agent) -> Result<(), Error> {
    agent.session_mut().set_state(PAUSE_KEY, &None::<Pause>)
}

/// How many messages to summarise so that the rest is about `kept` bytes. The rest never begins
/// with a tool's result, which would part it from its call.
fn older_part(history: &[Message], kept: usize) -> Option<usize> {
    let (mut count, mut rest) = (None, 0);
    for (index, message) in history.iter().enumerate().rev() {
        rest += size(message);
        if rest > kept && count.is_some() {
            break;
        }
        if !matches!(message, Message::Tool(_)) {
            count = Some(index);
        }
    }
    // A summary of nothing but the last summary would only cost tokens, on every iteration.
    count.filter(|&count| !matches!(history[..count], [] | [Message::Note { .. }]))
}

fn size(message: &Message) -> usize {
    match message {
        Message::User { text, .. } | Message::Note { text, .. } | Message::Warning { text, .. } => text.len(),
        Message::Assistant(turn) => {
            turn.text.len()
                + turn.reasoning.len()
                + turn.calls.iter().map(|call| call.name.len() + json_size(&call.arguments)).sum::<usize>()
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
