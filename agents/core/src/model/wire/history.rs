//! The history as a provider may see it, whoever made it.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::types::{Message, ToolCall, ToolResult, Turn};

pub(super) type CallId<'a> = Cow<'a, str>;

pub(super) enum Entry<'a> {
    User(&'a str),
    /// It has text, calls or both.
    Assistant {
        turn: &'a Turn,
        text: Option<&'a str>,
        calls: Vec<(CallId<'a>, &'a ToolCall)>,
    },
    Result(CallId<'a>, &'a ToolResult),
}

/// The call ids that a provider takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ids {
    /// Any of up to 40 bytes.
    Short,
    /// Up to 64 letters, digits, `_` and `-`, and no id twice.
    Plain,
    /// Exactly nine letters and digits, and no id twice.
    Nine,
}

impl Ids {
    fn allow(self, id: &str) -> bool {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        match self {
            Self::Short => (1..=40).contains(&id.len()),
            Self::Plain => (1..=64).contains(&id.len()) && id.bytes().all(plain),
            Self::Nine => id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()),
        }
    }
}

/// Leaves out what is not to be sent, and replaces each id that the provider would refuse.
///
/// A replacement depends only on the calls before it, so the front of the prompt stays the same.
pub(super) fn entries(messages: &[Message], ids: Ids) -> impl Iterator<Item = Entry<'_>> {
    let (mut used, mut replaced) = (HashSet::new(), 0);
    let mut unanswered: Vec<(&str, CallId<'_>)> = Vec::new();
    messages.iter().filter_map(move |message| match message {
        Message::Rejected(_) => None,
        Message::User { text } | Message::Warning { text, .. } | Message::Note { text } => {
            not_blank(text).map(Entry::User)
        }
        Message::Assistant(turn) => {
            unanswered.clear();
            let calls = Vec::from_iter(turn.calls.iter().map(|call| {
                let mut id = Cow::from(&call.id);
                while !(ids.allow(&id) && (ids == Ids::Short || used.insert(id.clone()))) {
                    replaced += 1;
                    id = format!("c{replaced:08}").into();
                }
                unanswered.push((&call.id, id.clone()));
                (id, call)
            }));
            let text = not_blank(&turn.text);
            (text.is_some() || !calls.is_empty()).then_some(Entry::Assistant { turn, text, calls })
        }
        Message::Tool(result) => {
            let position = unanswered.iter().position(|(id, _)| *id == result.call_id)?;
            Some(Entry::Result(unanswered.remove(position).1, result))
        }
    })
}

fn not_blank(text: &str) -> Option<&str> {
    (!text.trim_start().is_empty()).then_some(text)
}

/// A result for the formats that have no field for failure.
pub(super) fn result_text(result: &ToolResult) -> Cow<'_, str> {
    if result.is_error { format!("Error: {}", result.text).into() } else { Cow::from(&result.text) }
}
