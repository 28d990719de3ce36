//! From genai's nested errors to a [`ModelError`] that a person can read.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::RETRY_AFTER;
use serde_json::Value;

use super::RemoteModel;
use crate::ModelError;

/// A proxy's error page can be any size.
const MAX_MESSAGE_CHARS: usize = 400;
/// A shorter key is a placeholder for a local server, and may well be an ordinary word.
const MIN_SECRET_LEN: usize = 8;

impl RemoteModel {
    pub(super) fn explain(&self, error: &(dyn Error + 'static)) -> ModelError {
        match error.downcast_ref() {
            // A streamed request's status and headers are one level down.
            Some(genai::Error::WebStream { error, .. }) => self.explain(&**error),
            Some(genai::Error::HttpError { status, canonical_reason, body, headers }) => {
                let mut message = self.quote(if body.is_empty() { canonical_reason } else { body });
                if *status == StatusCode::UNAUTHORIZED {
                    message += &format!(" (check {})", self.provider.key_variable);
                }
                let header = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok());
                let retry_after = header.and_then(|value| retry_after(value, SystemTime::now()));
                ModelError::Status { status: status.as_u16(), retry_after, message }
            }
            Some(genai::Error::ChatResponse { body, .. }) => {
                ModelError::Dropped { reason: self.quote(&body.to_string()) }
            }
            Some(genai::Error::StreamParse { serde_error, .. }) => {
                ModelError::Protocol { reason: format!("an event in the stream is not JSON: {serde_error}") }
            }
            Some(other) => ModelError::Protocol { reason: self.quote(&other.to_string()) },
            None if error.downcast_ref().is_some_and(reqwest::Error::is_connect) => {
                let server = self.base_url.origin().ascii_serialization();
                ModelError::Unreachable { server, reason: root_cause(error) }
            }
            None => ModelError::Dropped { reason: root_cause(error) },
        }
    }

    /// The gist of a server's error body, without our key, which some servers echo.
    fn quote(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let places = ["/error/message", "/error", "/message", ""];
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

/// The innermost error says what happened; the others only say where.
pub(super) fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// The header holds either seconds or a date.
fn retry_after(header: &str, now: SystemTime) -> Option<Duration> {
    header.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(header).ok()?;
        Some(date.duration_since(now).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderMap;

    use super::*;
    use crate::model::providers::PROVIDERS;

    #[test]
    fn status_and_retry_after_are_dug_out_of_a_stream_error() {
        let url = "http://127.0.0.1/v1/".parse().unwrap();
        let model = RemoteModel::new(&PROVIDERS[0], "local", url, None).unwrap();
        let error = genai::Error::WebStream {
            model_iden: model.target().model,
            cause: String::new(),
            error: Box::new(genai::Error::HttpError {
                status: StatusCode::TOO_MANY_REQUESTS,
                canonical_reason: String::new(),
                body: r#"{"error": "Slow down"}"#.into(),
                headers: Box::new(HeaderMap::from_iter([(RETRY_AFTER, 7.into())])),
            }),
        };
        let retry_after = Some(Duration::from_secs(7));
        let expected = ModelError::Status { status: 429, retry_after, message: "Slow down".into() };
        assert_eq!(model.explain(&error), expected);
    }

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
