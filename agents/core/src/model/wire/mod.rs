//! The formats that providers speak. Nothing here touches the network.

mod anthropic;
mod calls;
mod chat;
mod draft;
mod gemini;
mod history;
mod list;
mod options;
mod origin;
mod responses;
#[cfg(test)]
mod tests;
mod think_tags;
mod transcript;

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

pub(super) use self::anthropic::Anthropic;
pub(super) use self::chat::Chat;
pub(super) use self::draft::Draft;
pub(super) use self::gemini::Gemini;
use self::history::{Entry, Ids};
use self::list::List;
pub(super) use self::origin::{Origin, Seal};
pub(super) use self::responses::Responses;
pub(super) use self::transcript::{Body, Resend, Transcript};
use crate::model::{ModelOptions, Prompt};

pub(super) trait Wire: Sync {
    /// The path segments that follow the base URL.
    fn path(&self, model: &str) -> Vec<String>;

    fn query(&self) -> Option<&'static str> {
        None
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))))
    }

    /// The fields of a request that stay the same throughout a conversation. A field that is null or an empty list is
    /// not sent.
    fn fields(&self, request: &Request<'_>) -> Value;

    /// The request's fields for the model options, such as the temperature.
    fn options(&self, request: &Request<'_>) -> Value;

    /// The name of the field that holds the history.
    fn list_name(&self) -> &'static str;

    fn ids(&self) -> Ids {
        Ids::Plain
    }

    /// Whether a tool result can hold images. If not, a turn's results are followed by a user message with their
    /// images.
    fn has_images_in_results(&self, _model: &str) -> bool {
        true
    }

    /// Writes the system prompt, for a format that puts it in the history.
    fn begin_list(&self, _system: &str, _list: &mut List) {}

    fn write(&self, model: &str, entry: Entry<'_>, list: &mut List);

    /// Copies the list into the body. A format can override this to add marks to the latest messages, which later
    /// requests must not repeat.
    fn copy_list(&self, list: &List, body: &mut Vec<u8>) {
        body.extend_from_slice(&list.bytes);
    }

    /// Adds one event to the turn. An unknown kind of event is ignored, since providers keep adding new kinds.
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
    /// The prompt's options, as the settings and the alias amend them.
    pub options: &'a ModelOptions,
    pub origin: &'a Origin,
    pub resend: Resend,
    /// Whether to ask for a summary of reasoning that is otherwise hidden.
    pub wants_summary: bool,
}

/// Content that is plain text unless it has images.
#[derive(Serialize)]
#[serde(untagged)]
enum TextOr<'a, Part> {
    Text(Cow<'a, str>),
    Parts(Vec<Part>),
}

/// Why a stream can't go on.
pub(super) enum StreamError {
    /// The server sent this error.
    Reported(Value),
    /// The stream cannot be understood, and retrying would not help.
    Unusable(String),
}

impl StreamError {
    /// The error for a stop reason that reports a failure which may be transient.
    fn stopped(reason: &str) -> Self {
        Self::Reported(format!("the stop reason is `{reason}`").into())
    }

    /// The error for a stop reason that says that the prompt left no room for the answer.
    fn context_full() -> Self {
        let message = "the prompt and the answer together exceed the context window";
        Self::Reported(json!({ "code": "context_length_exceeded", "message": message }))
    }
}

/// Removes the fields of `object` that are null or an empty list.
fn without_blanks(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, field| !field.is_null() && !field.as_array().is_some_and(Vec::is_empty));
    }
    object
}

/// Serialises a call's arguments, for the formats that carry them as text.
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
