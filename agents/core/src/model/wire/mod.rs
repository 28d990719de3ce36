//! The formats that providers speak. Nothing here touches the network.
//!
//! A request is written straight from the borrowed history, whose size sets the cost of a turn.

mod anthropic;
mod calls;
mod chat;
mod draft;
mod gemini;
mod history;
mod options;
mod origin;
mod responses;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

pub(super) use self::anthropic::Anthropic;
pub(super) use self::chat::Chat;
pub(super) use self::draft::Draft;
pub(super) use self::gemini::Gemini;
pub(super) use self::origin::Origin;
pub(super) use self::responses::Responses;
use crate::model::{ModelOptions, Prompt};

pub(super) trait Wire: Sync {
    /// The segments that follow the base URL.
    fn path(&self, model: &str) -> Vec<String>;

    fn query(&self) -> Option<&'static str> {
        None
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))))
    }

    fn body(&self, request: &Request<'_>) -> Vec<u8>;

    /// Adds one event to the turn. An unknown kind is ignored, since providers add to them.
    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), StreamError>;

    /// Deals with what all formats have in common, and leaves the rest to [`read`](Self::read).
    fn read_data(&self, data: &str, draft: &mut Draft) -> Result<(), StreamError> {
        match data.trim() {
            "" => {}
            "[DONE]" => draft.end(),
            json => {
                let event: Value = serde_json::from_str(json)
                    .map_err(|error| StreamError::Unusable(format!("an event in the stream is not JSON: {error}")))?;
                match &event["error"] {
                    Value::Null => self.read(&event, draft)?,
                    error => return Err(StreamError::Reported(error.clone())),
                }
            }
        }
        Ok(())
    }
}

pub(super) struct Request<'a> {
    pub model: &'a str,
    pub prompt: &'a Prompt,
    /// The prompt's, as the settings and the alias amend them.
    pub options: &'a ModelOptions,
    pub origin: &'a Origin,
}

/// Why a stream can't go on.
pub(super) enum StreamError {
    /// The server sent this error.
    Reported(Value),
    /// Asking again would not help.
    Unusable(String),
}

/// Writes `fields` and `options` without their blanks, and then the history under `name`.
fn write_body(fields: Value, options: Value, name: &str, history: &[impl Serialize]) -> Vec<u8> {
    #[derive(Serialize)]
    struct Body<'a, T> {
        #[serde(flatten)]
        fields: Value,
        #[serde(flatten)]
        options: Value,
        #[serde(flatten)]
        history: BTreeMap<&'a str, &'a [T]>,
    }

    let body =
        Body { fields: without_blanks(fields), options: without_blanks(options), history: [(name, history)].into() };
    serde_json::to_vec(&body).expect("every key is a string")
}

/// An object without the fields that are null or an empty list.
fn without_blanks(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, field| !field.is_null() && !field.as_array().is_some_and(Vec::is_empty));
    }
    object
}

/// Arguments for the formats that carry them as text.
fn json_text(arguments: &Value) -> String {
    serde_json::to_string(arguments).expect("a value is JSON")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
