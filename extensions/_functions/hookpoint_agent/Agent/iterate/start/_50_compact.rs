//! Replaces the older part of a long history with the model's summary of it.

use hookpoint_agent::{Agent, Error, ItemKind, Message, Prompt, settings};
use serde_json::{Value, json};

use crate::items::Streaming;
use crate::prompts::{COMPACT, SUMMARY};

/// Low for prose and about right for code, so that the estimate errs towards compacting early.
const BYTES_PER_TOKEN: usize = 3;
/// The most characters of one message that the model reads when it summarises.
const EXCERPT: usize = 4_000;

#[hookpoint::extension]
async fn compact(this: &mut Agent) -> Result<(), Error> {
    let context = usize::try_from(this.model().context_length()).unwrap_or(usize::MAX).saturating_mul(BYTES_PER_TOKEN);
    let limit = context / 100 * usize::from(settings().compact_at_percent);
    let history = this.session().history();
    if limit == 0 || history.iter().map(size).sum::<usize>() <= limit {
        return Ok(());
    }
    let Some(count) = older_part(history, limit / 4) else { return Ok(()) };

    let mut prompt = Prompt::default();
    let transcript = transcript(&history[..count], context / 2);
    prompt.messages.push(Message::User { text: COMPACT.render(this, &json!({ "transcript": transcript }))? });
    this.turn_state::<Streaming>().is_silent = true;
    let summary = this.call_model(&prompt).await?.text;
    if summary.trim().is_empty() {
        this.log_item(ItemKind::Notice, "the model gave no summary, so the history stays as it is");
        return Ok(());
    }

    let text = SUMMARY.render(this, &json!({ "summary": summary }))?;
    this.session_mut().compact(count, Message::Note { text })?;
    this.log_item(ItemKind::Notice, format!("summarised {count} earlier messages to make room"));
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
        Message::User { text } | Message::Note { text } | Message::Warning { text, .. } => text.len(),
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

/// The first message, which holds the task or the last summary, and as many of the latest as fit.
fn transcript(messages: &[Message], most: usize) -> String {
    let mut entries = messages.iter().filter_map(entry);
    let first = entries.next().unwrap_or_default();
    let first = &first[..first.floor_char_boundary(most / 2)];
    let mut room = most - first.len();
    let excerpts = entries.rev().map(|entry| format!("{entry:.EXCERPT$}"));
    let mut kept = Vec::from_iter(
        excerpts.take_while(|excerpt| room.checked_sub(excerpt.len()).inspect(|left| room = *left).is_some()),
    );
    kept.push(first.to_owned());
    kept.reverse();
    kept.join("\n\n")
}

fn entry(message: &Message) -> Option<String> {
    Some(match message {
        Message::User { text } => format!("User: {text}"),
        Message::Note { text } => format!("Note: {text}"),
        Message::Assistant(turn) => {
            let calls =
                String::from_iter(turn.calls.iter().map(|call| format!("\ncalls {} {}", call.name, call.arguments)));
            format!("Agent: {}{calls}", turn.text)
        }
        Message::Tool(result) => {
            format!("{} {}: {}", result.name, if result.is_error { "failed" } else { "returned" }, result.text)
        }
        _ => return None,
    })
}
