//! Reads a server's error to tell whether and when to retry.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::types::ModelError;

/// Substrings of the codes that providers give to transient errors.
const PASSING: &[&str] = &[
    "api_error",
    "exhausted",
    "internal",
    "network",
    "overloaded",
    "rate_limit",
    "server",
    "slow_down",
    "timeout",
    "too_many_requests",
    "unavailable",
    "upstream",
];
/// Codes of permanent errors that come with an HTTP status which is usually transient.
const LASTING: &[&str] =
    &["insufficient_quota", "billing_error", "billing_hard_limit_reached", "exceeded_current_quota_error"];

/// The `error` object of a response or an event.
pub(super) struct Reported<'a>(pub &'a Value);

impl Reported<'_> {
    /// The error's code, if that is an HTTP error status.
    pub fn status(&self) -> Option<u16> {
        let code = self.0["code"].as_u64().or_else(|| self.0["code"].as_str()?.parse().ok());
        code.and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code))
    }

    /// The error's code, if it reports a used-up quota that a short wait will not restore.
    pub fn lasting_code(&self) -> Option<String> {
        let violations = self.details("QuotaFailure").filter_map(|detail| detail["violations"].as_array()).flatten();
        let mut daily = violations.filter_map(|it| it["quotaId"].as_str()).filter(|quota| quota.contains("PerDay"));
        self.words().find(|word| LASTING.contains(word)).or_else(|| daily.next()).map(|code| format!("{code:.100}"))
    }

    /// The error's code, unless the error is transient. An error with no code may be transient too.
    pub fn code_unless_passing(&self) -> Option<String> {
        let passes = |word: &str| PASSING.iter().any(|part| word.to_ascii_lowercase().contains(part));
        self.words().next().filter(|_| !self.words().any(passes)).map(str::to_owned)
    }

    /// The wait that Google asks for, as in `34.07s`.
    pub fn wait(&self) -> Option<Duration> {
        self.details("RetryInfo").find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let given = ["code", "type", "status"].into_iter().filter_map(|field| self.0[field].as_str());
        given.filter(|word| *word != "error" && word.contains(char::is_alphabetic))
    }

    fn details(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        let all = self.0["details"].as_array().into_iter().flatten();
        all.filter(move |detail| detail["@type"].as_str().is_some_and(|name| name.ends_with(kind)))
    }
}

/// The wait that a response's headers ask for. `Retry-After` holds either seconds or a date.
pub(super) fn wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000).or_else(|| {
        let header = header("retry-after")?;
        seconds(header)
            .or_else(|| Some(httpdate::parse_http_date(header).ok()?.duration_since(now).unwrap_or_default()))
    })
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// Whether the server rejected a signature or encrypted reasoning that was saved with a turn and sent back.
pub(super) fn is_about_opaque_field(error: &ModelError) -> bool {
    let phrases =
        ["signature", "different conversation", "encrypted", "item with id", "required following item", "`thinking`"];
    objects_with(error, &phrases)
}

/// Whether the server refused to summarise reasoning, as OpenAI does for an organisation that it has not verified.
pub(super) fn is_about_summary(error: &ModelError) -> bool {
    objects_with(error, &["reasoning summar", "reasoning.summary"])
}

fn objects_with(error: &ModelError, phrases: &[&str]) -> bool {
    let (ModelError::Status { status: 400 | 404 | 422, message, .. } | ModelError::Failed { message, .. }) = error
    else {
        return false;
    };
    phrases.iter().any(|phrase| message.to_lowercase().contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_in_seconds_or_milliseconds_or_until_a_date() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(60);
        for (name, value, milliseconds) in [
            ("retry-after", "7", Some(7000)),
            ("retry-after", "0.25", Some(250)),
            ("retry-after-ms", "120", Some(120)),
            ("retry-after", "Thu, 01 Jan 1970 00:01:30 GMT", Some(30_000)),
            ("retry-after", "Thu, 01 Jan 1970 00:00:30 GMT", Some(0)),
            ("retry-after", "soon", None),
            ("retry-after", "-1", None),
            ("retry-after", "inf", None),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(wait(&headers, now).map(|wait| wait.as_millis()), milliseconds, "{value}");
        }
    }
}
