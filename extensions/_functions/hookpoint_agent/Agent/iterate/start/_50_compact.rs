//! Replaces the older part of a long history with the model's summary of it.

use hookpoint_agent::{Agent, Error, ItemKind, Message, settings};
use serde_json::Value;

use crate::compaction;

#[hookpoint::extension]
async fn compact(this: &mut Agent) -> Result<(), Error> {
    let limit = compaction::context_size(this)? / 100 * usize::from(settings().compact_at_percent);
    let history = this.session().history();
    if limit == 0 || history.iter().map(size).sum::<usize>() <= limit {
        return Ok(());
    }
    let Some(count) = older_part(history, limit / 4) else { return Ok(()) };
    let outcome = compaction::summarise(this, count).await?;
    this.log_item(ItemKind::Notice, outcome);
    Ok(())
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
