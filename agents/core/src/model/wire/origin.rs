//! The form of [`Turn::opaque`].

use serde_json::{Value, json};

use crate::types::Turn;

/// Who made an opaque field. Any other provider, server or model would refuse it.
pub(in crate::model) struct Origin(String);

impl Origin {
    pub fn new(provider: &str, model: &str, host: &str) -> Self {
        Self(format!("{provider}/{model}@{host}"))
    }

    /// Labels a field of the turn, or of the call with the id `call`.
    pub fn seal(&self, call: Option<&str>, value: Value) -> Value {
        json!({ "origin": self.0, "call": call, "value": value })
    }

    /// The fields that this origin [sealed](Self::seal) for the same `call`.
    pub fn open<'a>(&'a self, turn: &'a Turn, call: Option<&'a str>) -> impl Iterator<Item = &'a Value> {
        let ours = turn.opaque.iter().filter(move |field| field["origin"] == *self.0 && field["call"].as_str() == call);
        ours.map(|field| &field["value"])
    }
}
