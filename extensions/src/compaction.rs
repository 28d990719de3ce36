//! Putting the model's summary in the place of messages.

use hookpoint_agent::{Agent, Error, Message, Prompt};
use serde_json::json;

use crate::items::Streaming;
use crate::prompts::{COMPACT, SUMMARY};

/// Low for prose and about right for code, so that the estimate errs towards compacting early.
const BYTES_PER_TOKEN: usize = 3;
/// The most characters of one message that the model reads when it summarises.
const EXCERPT: usize = 4_000;

/// About how many bytes the model's context holds.
pub fn context_size(agent: &mut Agent) -> Result<usize, Error> {
    Ok(usize::try_from(agent.model()?.context_length()).unwrap_or(usize::MAX).saturating_mul(BYTES_PER_TOKEN))
}

/// Summarises the first `count` messages, and returns what to tell the user.
pub async fn summarise(agent: &mut Agent, count: usize) -> Result<String, Error> {
    let room = context_size(agent)? / 2;
    let transcript = transcript(&agent.session().history()[..count], room);
    let mut prompt = Prompt::default();
    prompt.messages.push(Message::user(COMPACT.render(agent, &json!({ "transcript": transcript }))?));
    agent.turn_state_mut::<Streaming>().is_silent = true;
    let turn = agent.call_model(&prompt).await;
    agent.turn_state_mut::<Streaming>().is_silent = false;
    let summary = turn?.text;
    if summary.trim().is_empty() {
        return Ok("the model gave no summary, so the history stays as it is".to_owned());
    }

    let text = SUMMARY.render(agent, &json!({ "summary": summary }))?;
    agent.session_mut().compact(count, Message::note(text))?;
    Ok(format!("summarised {count} earlier messages to make room"))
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
        Message::User { text, .. } => format!("User: {text}"),
        Message::Note { text, .. } => format!("Note: {text}"),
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
