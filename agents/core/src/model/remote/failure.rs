//! Converts a server's or the network's error into a [`ModelError`] that a person can read.

use std::time::SystemTime;

use reqwest::header::LOCATION;
use reqwest::{Response, StatusCode};
use serde_json::Value;

use super::reported::{self, Reported};
use super::{Patience, RemoteModel, within};
use crate::config::http::{proxy_note, root_cause};
use crate::model::wire::StreamError;
use crate::types::ModelError;

/// A proxy's error page can be any size.
const MAX_BODY_BYTES: usize = 64 << 10;
const MAX_MESSAGE_CHARS: usize = 400;
/// A shorter key is a placeholder for a local server, and may well be an ordinary word.
const MIN_SECRET_LEN: usize = 8;

impl RemoteModel {
    pub(super) fn explain_send(&self, error: &reqwest::Error) -> ModelError {
        if !error.is_connect() {
            return ModelError::Dropped { reason: root_cause(error) + &proxy_note(&self.url) };
        }
        let timed_out = "it timed out (the setting is connect_timeout_seconds)";
        let reason = if error.is_timeout() { timed_out.to_owned() } else { root_cause(error) };
        ModelError::Unreachable {
            server: self.url.origin().ascii_serialization(),
            reason: reason + &proxy_note(&self.url),
        }
    }

    /// Explains a response that is not a stream.
    pub(super) async fn explain_response(&self, mut response: Response, patience: Patience) -> ModelError {
        let mut body = Vec::new();
        while body.len() < MAX_BODY_BYTES
            && let Ok(Ok(Some(chunk))) = within(patience, response.chunk()).await
        {
            body.extend(chunk);
        }
        let (status, body) = (response.status(), String::from_utf8_lossy(&body));
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());

        let mut message = match header(LOCATION).filter(|_| status.is_redirection()) {
            Some(location) => format!("redirects are not followed, and this one leads to {}", self.quote(location)),
            None if body.trim().is_empty() => status.canonical_reason().unwrap_or_default().to_owned(),
            None => self.quote(&body),
        };
        message += &proxy_note(&self.url);
        let json: Value = serde_json::from_str(&body).unwrap_or_default();
        // Google wraps the error in a list.
        let error = Reported(&json.get(0).unwrap_or(&json)["error"]);
        if status.is_success() {
            return ModelError::Protocol { reason: format!("the response is not an event stream: {message}") };
        }
        if status == StatusCode::UNAUTHORIZED {
            message += &format!(" (check {})", self.key_source);
        }
        let seems_to_pass = status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429);
        let is_final = response.headers().get("x-should-retry").is_some_and(|value| value == "false");
        match error.lasting_code().or_else(|| is_final.then(|| format!("HTTP {}", status.as_u16()))) {
            Some(code) if seems_to_pass => ModelError::Failed { code, message },
            _ => {
                let retry_after = reported::wait(response.headers(), SystemTime::now()).or_else(|| error.wait());
                ModelError::Status { status: status.as_u16(), retry_after, message }
            }
        }
    }

    pub(super) fn explain_stream(&self, error: StreamError) -> ModelError {
        let json = match error {
            StreamError::Reported(json) => json,
            StreamError::Unusable(reason) => return ModelError::Protocol { reason: self.quote(&reason) },
        };
        let (error, message) = (Reported(&json), self.quote(&json.to_string()));
        // Once a server has begun to stream, it can report an HTTP status only inside the error.
        match (error.lasting_code(), error.status(), error.code_unless_passing()) {
            (Some(code), ..) | (None, None, Some(code)) => ModelError::Failed { code: self.quote(&code), message },
            (None, Some(status), _) => ModelError::Status { status, retry_after: error.wait(), message },
            (None, None, None) => ModelError::Dropped { reason: message },
        }
    }

    /// The gist of a server's error body, without our key, which some servers echo.
    fn quote(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // OpenRouter's own message says only that its provider failed.
        let places = [
            "/error/metadata/raw",
            "/metadata/raw",
            "/error/message",
            "/0/error/message",
            "/error",
            "/message",
            "/detail",
            "",
        ];
        let gist = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
        let mut gist = match &self.key {
            Some(key) if key.len() >= MIN_SECRET_LEN => gist.replace(key, "[API key]"),
            _ => gist.to_owned(),
        };
        if let Some((cut, _)) = gist.char_indices().nth(MAX_MESSAGE_CHARS) {
            gist.replace_range(cut.., "…");
        }
        gist
    }
}

pub(super) fn of_stream(error: sse_stream::Error) -> ModelError {
    match error {
        sse_stream::Error::Body(error) => ModelError::Dropped { reason: error.to_string() },
        other => ModelError::Protocol { reason: format!("the response is not an event stream: {other}") },
    }
}
