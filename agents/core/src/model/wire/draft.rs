use std::mem;

use serde_json::Value;

use super::calls::Calls;
use super::origin::{Place, Seal};
use super::think_tags::{self, Splitter};
use crate::model::StreamEvent;
use crate::types::{ModelError, StopReason, Turn, Usage};

/// A turn that is still arriving.
#[derive(Default)]
pub(in crate::model) struct Draft {
    pub(super) calls: Calls,
    /// Complete calls, which the server repeated after streaming them. They are used in place of `calls`, unless there
    /// are fewer of them.
    pub(super) whole_calls: Calls,
    /// The stop reason, which is the only proof that the turn is complete.
    pub(super) stop: Option<StopReason>,
    pub(super) usage: Option<Usage>,
    pub(super) opaque: Vec<(Place, Value)>,
    /// Whether the server has sent text, even if all of it was reasoning between tags.
    pub(super) has_had_text: bool,
    turn: Turn,
    think_tags: Splitter,
    pieces: Vec<StreamEvent>,
    over: bool,
}

impl Draft {
    pub(super) fn add_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.has_had_text = true;
            self.think_tags.add(text).into_iter().for_each(|piece| self.add(piece));
        }
    }

    pub(super) fn add_reasoning(&mut self, text: &str) {
        if !text.is_empty() {
            // A server that sends reasoning separately leaves none in the text, so stop looking for tags.
            self.settle();
            self.add(StreamEvent::Reasoning(text.to_owned()));
        }
    }

    fn add(&mut self, piece: StreamEvent) {
        let (so_far, more) = match &piece {
            StreamEvent::Text(more) => (&mut self.turn.text, more),
            StreamEvent::Reasoning(more) => (&mut self.turn.reasoning, more),
        };
        if !more.is_empty() {
            so_far.push_str(more);
            self.pieces.push(piece);
        }
    }

    /// Adds the text that was held back in case it began a tag.
    pub fn settle(&mut self) {
        self.think_tags.settle().into_iter().for_each(|piece| self.add(piece));
    }

    pub(super) fn add_opaque(&mut self, value: Value) {
        self.opaque.push((Place(self.turn.text.len(), self.calls.0.len()), value));
    }

    pub(super) fn last_opaque(&mut self) -> Option<&mut Value> {
        self.opaque.last_mut().map(|(_, value)| value)
    }

    pub(super) fn text(&self) -> &str {
        &self.turn.text
    }

    pub(super) fn reasoning(&self) -> &str {
        &self.turn.reasoning
    }

    /// Records a refusal and returns its stop reason. The non-empty `details` become the explanation.
    pub(super) fn filtered(&mut self, details: &[&str]) -> StopReason {
        let details = Vec::from_iter(details.iter().copied().filter(|detail| !detail.is_empty()));
        self.turn.stop_detail = (!details.is_empty()).then(|| format!("{:.1000}", details.join(": ")));
        StopReason::Filtered
    }

    /// Notes that the server has ended the stream.
    pub(super) fn end(&mut self) {
        self.over = true;
    }

    pub fn is_over(&self) -> bool {
        self.over
    }

    /// Takes the pieces that have arrived since the last call.
    pub fn take_pieces(&mut self) -> Vec<StreamEvent> {
        mem::take(&mut self.pieces)
    }

    pub fn finish(mut self, seal: &Seal<'_>, accepts_missing_stop: bool) -> Result<Turn, ModelError> {
        let dropped = |reason: &str| Err(ModelError::Dropped { reason: reason.to_owned() });
        let stop = match self.stop {
            Some(stop) => stop,
            None if !self.over => return dropped("the stream closed before its end"),
            None if accepts_missing_stop => StopReason::Finished,
            None => {
                return dropped(
                    "the stream ended without a stop reason. If this server never sends one, \
                     set `accept_missing_finish_reason` to true in the settings or the model's alias",
                );
            }
        };
        if let Some((reasoning, text)) =
            think_tags::split_unopened(&self.turn.text).filter(|_| self.turn.reasoning.is_empty())
        {
            (self.turn.reasoning, self.turn.text) = (reasoning.to_owned(), text.to_owned());
        }
        let opaque = self.opaque.into_iter().map(|(place, value)| seal.close(None, place, value)).collect();
        let mut turn = Turn { stop, usage: self.usage, opaque, ..self.turn };
        let calls = if self.whole_calls.0.len() >= self.calls.0.len() { self.whole_calls } else { self.calls };
        calls.move_to(&mut turn, seal);
        Ok(turn)
    }
}

/// Appends `more` to a text field of `object`, which need not have it yet.
pub(super) fn append(object: &mut Value, field: &str, more: &str) {
    match &mut object[field] {
        Value::String(text) => text.push_str(more),
        other => *other = more.into(),
    }
}
