//! Prepares the history for a provider, whichever model produced its turns.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use super::origin::{Field, Place};
use crate::types::{Image, Message, ToolCall, ToolResult, Turn};

pub(super) type CallId<'a> = Cow<'a, str>;

pub(in crate::model) enum Entry<'a> {
    /// A message in the user's role. Its text is never blank.
    User(&'a str, &'a [Image]),
    Assistant(Said<'a>),
    Result(CallId<'a>, &'a ToolResult),
}

/// A turn that has text, calls or both.
pub(in crate::model) struct Said<'a> {
    pub(super) turn: &'a Turn,
    pub(super) calls: Vec<(CallId<'a>, &'a ToolCall)>,
    /// The opaque fields to send back with the turn.
    pub(super) fields: Vec<Field<'a>>,
}

pub(super) enum Piece<'a> {
    Text(&'a str),
    Call(&'a str, &'a ToolCall),
    Opaque(&'a Value),
}

impl Said<'_> {
    pub(super) fn text(&self) -> Option<&str> {
        not_blank(&self.turn.text)
    }

    /// The opaque fields of the call with this id. With `None`, those of the turn itself.
    pub(super) fn opaque(&self, call: Option<&str>) -> impl Iterator<Item = &Value> {
        self.fields.iter().filter(move |field| field.call == call).map(|field| field.value)
    }

    /// The turn's pieces in the order in which they arrived. Trailing reasoning is left out, since it would be refused.
    pub(super) fn pieces(&self) -> Vec<Piece<'_>> {
        let (text, mut pieces, mut done) = (&self.turn.text, Vec::new(), Place::default());
        let own = self.fields.iter().filter(|field| field.call.is_none()).map(|field| (field.place, Some(field.value)));
        for (Place(bytes, calls), value) in own.chain([(Place(usize::MAX, usize::MAX), None)]) {
            // An extension may have changed the turn since the places were noted.
            let next = Place(text.floor_char_boundary(bytes).max(done.0), calls.clamp(done.1, self.calls.len()));
            pieces.extend(not_blank(&text[done.0..next.0]).map(Piece::Text));
            pieces.extend(self.calls[done.1..next.1].iter().map(|(id, call)| Piece::Call(id, call)));
            pieces.extend(value.map(Piece::Opaque));
            done = next;
        }
        while pieces.pop_if(|last| matches!(last, Piece::Opaque(_))).is_some() {}
        pieces
    }
}

/// The kind of call id that a provider accepts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::model) enum Ids {
    /// Any id of up to 40 bytes.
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

/// Converts a history's messages to entries, in order. It leaves out messages that must not be sent, and replaces each
/// call id that the provider would refuse.
///
/// A replacement depends only on the calls before it, so the front of the prompt stays the same.
#[derive(Default)]
pub(super) struct Reader {
    used: HashSet<String>,
    replaced: u64,
    /// For each call that has no result yet, its original id and the id that was sent.
    unanswered: Vec<(String, String)>,
}

impl Reader {
    /// Converts the next message. An assistant's entry is returned without opaque fields, which the caller adds.
    pub fn entry<'a>(&mut self, message: &'a Message, ids: Ids) -> Option<Entry<'a>> {
        match message {
            Message::Rejected(_) => None,
            Message::User { text, images } if !images.is_empty() => {
                Some(Entry::User(not_blank(text).unwrap_or("See this:"), images))
            }
            Message::User { text, .. } | Message::Warning { text, .. } | Message::Note { text } => {
                not_blank(text).map(|text| Entry::User(text, &[]))
            }
            Message::Assistant(turn) => {
                self.unanswered.clear();
                let calls = Vec::from_iter(turn.calls.iter().map(|call| (self.id_for(call, ids), call)));
                let said = Said { turn, calls, fields: Vec::new() };
                (said.text().is_some() || !said.calls.is_empty()).then_some(Entry::Assistant(said))
            }
            Message::Tool(result) => {
                let position = self.unanswered.iter().position(|(id, _)| *id == result.call_id)?;
                Some(Entry::Result(self.unanswered.remove(position).1.into(), result))
            }
        }
    }

    pub fn has_all_results(&self) -> bool {
        self.unanswered.is_empty()
    }

    fn id_for<'a>(&mut self, call: &'a ToolCall, ids: Ids) -> CallId<'a> {
        let mut id = Cow::from(&call.id);
        while !(ids.allow(&id) && (ids == Ids::Short || self.used.insert(id.to_string()))) {
            self.replaced += 1;
            id = format!("c{:08}", self.replaced).into();
        }
        self.unanswered.push((call.id.clone(), id.to_string()));
        id
    }
}

fn not_blank(text: &str) -> Option<&str> {
    (!text.trim_start().is_empty()).then_some(text)
}

/// The text of a result, for the formats that have no field to mark an error.
pub(super) fn result_text(result: &ToolResult) -> Cow<'_, str> {
    if result.is_error { format!("Error: {}", result.text).into() } else { Cow::from(&result.text) }
}
