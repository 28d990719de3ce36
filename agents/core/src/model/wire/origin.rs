//! The form of [`Turn::opaque`].

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::types::Turn;

/// Who made an opaque field. Any other provider, server or model would refuse it.
pub(in crate::model) struct Origin(String);

/// Where in its turn a field arrived: after so many bytes of text, and so many calls.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Place(pub usize, pub usize);

/// What a turn's fields are labelled with.
pub(in crate::model) struct Seal<'a> {
    pub origin: &'a Origin,
    /// The digest of the prompt that the turn answers.
    pub prompt: String,
}

/// A field that goes back to its origin.
pub(super) struct Field<'a> {
    /// The id of the call that it belongs to, if it is not the turn's own.
    pub call: Option<&'a str>,
    pub place: Place,
    /// The digest of the prompt that it was made after. Turns that 0.1.0 saved have none.
    pub prompt: Option<&'a str>,
    pub value: &'a Value,
}

impl Seal<'_> {
    pub(super) fn close(&self, call: Option<&str>, place: Place, value: Value) -> Value {
        json!({ "origin": self.origin.0, "call": call, "place": place, "prompt": self.prompt, "value": value })
    }
}

impl Origin {
    pub fn new(provider: &str, model: &str, host: &str) -> Self {
        Self(format!("{provider}/{model}@{host}"))
    }

    /// The fields of `turn` that this origin made.
    pub(super) fn open<'a>(&self, turn: &'a Turn) -> Vec<Field<'a>> {
        let field = |field: &'a Value| Field {
            call: field["call"].as_str(),
            place: Place::deserialize(&field["place"]).unwrap_or_default(),
            prompt: field["prompt"].as_str(),
            value: &field["value"],
        };
        turn.opaque.iter().filter(|field| field["origin"] == *self.0).map(field).collect()
    }
}
