use std::mem;

use serde_json::Value;

use super::Origin;
use super::calls::Calls;
use crate::model::StreamEvent;
use crate::types::{ModelError, StopReason, Turn, Usage};

/// A turn that is still arriving.
#[derive(Default)]
pub(in crate::model) struct Draft {
    pub(super) calls: Calls,
    /// Calls that the server has repeated whole. They count unless some are missing.
    pub(super) whole_calls: Calls,
    /// Only this proves that the turn is complete.
    pub(super) stop: Option<StopReason>,
    pub(super) usage: Option<Usage>,
    pub(super) opaque: Vec<Value>,
    turn: Turn,
    pieces: Vec<StreamEvent>,
    over: bool,
}

impl Draft {
    pub(super) fn add_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.turn.text += text;
            self.pieces.push(StreamEvent::Text(text.to_owned()));
        }
    }

    pub(super) fn add_reasoning(&mut self, text: &str) {
        if !text.is_empty() {
            self.turn.reasoning += text;
            self.pieces.push(StreamEvent::Reasoning(text.to_owned()));
        }
    }

    pub(super) fn has_text(&self) -> bool {
        !self.turn.text.is_empty()
    }

    /// Notes that the server will say no more.
    pub(super) fn end(&mut self) {
        self.over = true;
    }

    pub fn is_over(&self) -> bool {
        self.over
    }

    /// What has arrived since the last time.
    pub fn take_pieces(&mut self) -> Vec<StreamEvent> {
        mem::take(&mut self.pieces)
    }

    pub fn finish(self, origin: &Origin) -> Result<Turn, ModelError> {
        let reason =
            if self.over { "the stream ended without a stop reason" } else { "the stream closed before its end" };
        let stop = self.stop.ok_or_else(|| ModelError::Dropped { reason: reason.to_owned() })?;
        let opaque = self.opaque.into_iter().map(|value| origin.seal(None, value)).collect();
        let mut turn = Turn { stop, usage: self.usage, opaque, ..self.turn };
        let calls = if self.whole_calls.0.len() >= self.calls.0.len() { self.whole_calls } else { self.calls };
        calls.move_to(&mut turn, origin);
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
