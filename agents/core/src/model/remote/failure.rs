//! From what a server or the network said to a [`ModelError`] that a person can read.

use std::time::{Duration, SystemTime};

use reqwest::header::{LOCATION, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use serde_json::Value;

use super::{Patience, RemoteModel, within};
use crate::config::http::root_cause;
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
            return ModelError::Dropped { reason: root_cause(error) };
        }
        let timed_out = "it timed out (the setting is connect_timeout_seconds)";
        let reason = if error.is_timeout() { timed_out.to_owned() } else { root_cause(error) };
        ModelError::Unreachable { server: self.url.origin().ascii_serialization(), reason }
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
        if status.is_success() {
            return ModelError::Protocol { reason: format!("the response is not an event stream: {message}") };
        }
        if status == StatusCode::UNAUTHORIZED {
            message += &format!(" (check {})", self.key_source);
        }
        let retry_after = header(RETRY_AFTER).and_then(|value| retry_after(value, SystemTime::now()));
        ModelError::Status { status: status.as_u16(), retry_after, message }
    }

    pub(super) fn explain_fault(&self, fault: StreamError) -> ModelError {
        match fault {
            StreamError::Reported(error) => {
                let message = self.quote(&error.to_string());
                // A server that has begun to stream can give its status only here.
                match error["code"].as_u64().and_then(|code| u16::try_from(code).ok()) {
                    Some(status @ 400..600) => ModelError::Status { status, retry_after: None, message },
                    _ => ModelError::Dropped { reason: message },
                }
            }
            StreamError::Unusable(reason) => ModelError::Protocol { reason: self.quote(&reason) },
        }
    }

    /// The gist of a server's error body, without our key, which some servers echo.
    fn quote(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let places = ["/error/message", "/error", "/message", "/detail", ""];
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

/// The innermost error says what happened; the others only say where.
/// The header holds either seconds or a date.
fn retry_after(header: &str, now: SystemTime) -> Option<Duration> {
    header.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(header).ok()?;
        Some(date.duration_since(now).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(60);
        let wait = |header| retry_after(header, now).map(|wait| wait.as_secs());
        assert_eq!(wait("7"), Some(7));
        assert_eq!(wait("Thu, 01 Jan 1970 00:01:30 GMT"), Some(30));
        assert_eq!(wait("Thu, 01 Jan 1970 00:00:30 GMT"), Some(0));
        assert_eq!(wait("soon"), None);
    }
}
