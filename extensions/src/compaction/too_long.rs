//! Recognising a provider's error for a prompt that is too long. Providers share no status or error code for it.

use hookpoint_agent::{Error, ModelError};

/// An error matches if it contains all phrases of one entry, once it is in lower case with spaces for underscores.
const WORDINGS: &[&[&str]] = &[
    &["context", "exceed"],
    &["context length", "maximum"],
    &["context length", "greater"],
    &["context", "overflow"],
    &["context", "too long"],
    &["context", "too large"],
    &["context", "longer than"],
    &["context size", "larger"],
    &["prompt", "too long"],
    &["input", "too long", "model"],
    &["input", "too long", "token"],
    &["input token count", "exceed"],
    &["input length", "exceed"],
    &["prompt", "exceeds max"],
    &["prompt token count", "exceed"],
    &["maximum prompt length"],
    &["maximum model length"],
    &["model token limit"],
    &["range of input length"],
    &["reduce the length of the messages"],
    &["`inputs` tokens", "must be <="],
    &["request too large"],
    &["payload size", "exceed"],
];
/// Phrases that mark a rate limit or a timeout. Those errors use similar words, like Go's "context deadline exceeded".
const OTHER_LIMITS: &[&str] = &["per min", "per day", "rate limit", "deadline", "quota"];

/// Phrases that an error message puts just before the server's token limit.
const BEFORE_LIMIT: &[&str] = &[
    "maximum context length is ",
    "maximum prompt length is ",
    "available context size (",
    "tokens allowed (",
    "context length of only ",
    "context length (",
    "tokens > ",
];

pub fn is_reported_by(error: &Error) -> bool {
    let text = match error {
        Error::Model(ModelError::Refused { .. } | ModelError::Recording { .. } | ModelError::Unreachable { .. }) => {
            return false;
        }
        Error::Model(error) => error.to_string().to_lowercase().replace('_', " "),
        _ => return false,
    };
    let is_worded_so = WORDINGS.iter().any(|phrases| phrases.iter().all(|phrase| text.contains(phrase)));
    (is_worded_so || matches!(error, Error::Model(ModelError::Status { status: 413, .. })))
        && !OTHER_LIMITS.iter().any(|phrase| text.contains(phrase))
}

/// The size of the context in tokens, if the error states it.
pub fn stated_limit(error: &Error) -> Option<u64> {
    let text = error.to_string().to_lowercase().replace(',', "");
    let number_after = |words| text.split_once(words)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    BEFORE_LIMIT.iter().find_map(number_after).filter(|&tokens| tokens > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(status: u16, message: &str) -> Error {
        ModelError::Status { status, retry_after: None, message: message.to_owned() }.into()
    }

    #[test]
    fn each_providers_wording_is_known() {
        for (message, limit) in [
            ("request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it", Some(8192)),
            ("prompt is too long: 213462 tokens > 200000 maximum", Some(200_000)),
            ("This model's maximum context length is 128,000 tokens. However, you requested 130000", Some(128_000)),
            ("Your input exceeds the context window of this model.", None),
            (
                "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
                Some(1_048_575),
            ),
            ("This model's maximum prompt length is 131072 but the request contains 537812 tokens.", Some(131_072)),
            ("Prompt contains 40000 tokens, too large for model with 32768 maximum context length", None),
            ("Please reduce the length of the messages or completion.", None),
            ("Input is too long for requested model.", None),
            ("Prompt exceeds max length", None),
            ("The model is loaded with context length of only 4096 tokens, when context overflows", Some(4096)),
            ("context_length_exceeded", None),
        ] {
            let error = status(400, message);
            assert_eq!((is_reported_by(&error), stated_limit(&error)), (true, limit), "{message}");
        }
        assert!(is_reported_by(&status(413, "Payload Too Large")));
    }

    #[test]
    fn a_rate_or_a_timeout_is_no_full_context() {
        for error in [
            status(429, "Request too large for gpt-5 on tokens per min (TPM): Limit 30000"),
            status(500, "context deadline exceeded"),
            status(400, "Invalid 'tools': array too long."),
            Error::Tool("the prompt is too long".to_owned()),
        ] {
            assert!(!is_reported_by(&error), "{error}");
        }
    }
}
