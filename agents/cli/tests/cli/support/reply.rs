//! HTTP responses, and the frames of OpenAI's chat stream.

use std::fmt::Display;

use serde_json::{Value, json};

/// A whole HTTP response, which ends when the connection closes.
#[derive(Clone)]
pub struct Reply(pub(super) String);

impl Reply {
    pub fn http(status: u16, content_type: &str, body: &str) -> Self {
        let headers = format!("Content-Type: {content_type}\r\nConnection: close\r\n");
        Self(format!("HTTP/1.1 {status} Scripted\r\n{headers}\r\n{body}"))
    }

    pub fn with_header(self, name: &str, value: &str) -> Self {
        Self(self.0.replacen("\r\n", &format!("\r\n{name}: {value}\r\n"), 1))
    }

    pub fn error(status: u16, message: &str) -> Self {
        let body = json!({ "error": { "message": message } });
        Self::http(status, "application/json", &body.to_string())
    }

    /// Server-sent events, and nothing after them.
    pub fn events(events: impl IntoIterator<Item = impl Display>) -> Self {
        let body = String::from_iter(events.into_iter().map(|data| format!("data: {data}\n\n")));
        Self::http(200, "text/event-stream", &body)
    }

    /// Frames, and then the mark that the stream is over.
    pub fn stream(frames: impl IntoIterator<Item = Value>) -> Self {
        Self::events(frames.into_iter().map(|frame| frame.to_string()).chain(["[DONE]".into()]))
    }

    pub fn answer(answer: &str) -> Self {
        Self::stream([text(answer), finish("stop")])
    }

    pub fn tool_call(name: &str, arguments: Value) -> Self {
        Self::stream([call("call_1", name, &arguments.to_string()), finish("tool_calls")])
    }
}

pub fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta }] })
}

pub fn text(text: &str) -> Value {
    delta(json!({ "content": text }))
}

/// A tool call in one frame. Its index is always 0, as with some real servers.
pub fn call(id: &str, name: &str, arguments: &str) -> Value {
    let function = json!({ "name": name, "arguments": arguments });
    delta(json!({ "tool_calls": [{ "index": 0, "id": id, "function": function }] }))
}

pub fn finish(reason: &str) -> Value {
    json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })
}
