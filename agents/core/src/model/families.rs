//! What can be inferred about a model from its name.

/// The version that follows `family` in `model`, such as (4, 5) in `claude-sonnet-4-5-20250929`.
pub(super) fn version(model: &str, family: &str) -> Option<(u8, u8)> {
    let words = model.split_once(family)?.1.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut numbers = words.skip_while(|word| !word.starts_with(|letter: char| letter.is_ascii_digit()));
    // A number of 10 or more is a size or a date, not a major version. The `o` is that of `gpt-4o`.
    let major = numbers.next()?.trim_end_matches('o').parse().ok().filter(|major| *major < 10)?;
    let minor = numbers.next().filter(|word| word.len() <= 2).and_then(|word| word.parse().ok());
    Some((major, minor.unwrap_or(0)))
}

pub(super) fn is_openai_reasoner(model: &str) -> bool {
    let name = model.rsplit('/').next().unwrap_or(model);
    let of_series = matches!(name.split('-').next(), Some("o1" | "o3" | "o4" | "codex"));
    of_series || version(name, "gpt-") >= Some((5, 0))
}

/// Whether the model needs OpenAI's Responses API. Chat Completions either lacks such a model, or does not let it both
/// reason and call tools.
pub(super) fn needs_responses(model: &str) -> bool {
    let only_there = ["codex", "deep-research", "computer-use", "gpt-daybreak", "gpt-rosalind"];
    only_there.iter().any(|part| model.contains(part))
        || (is_openai_reasoner(model) && model.contains("-pro"))
        || version(model, "gpt-") >= Some((5, 4))
}

/// The version of a Claude model. A name without a version counts as the newest.
pub(super) fn claude_version(model: &str) -> Option<(u8, u8)> {
    model.contains("claude").then(|| version(model, "claude").unwrap_or((u8::MAX, 0)))
}

/// Whether this is a Claude model whose context is a million tokens by default.
pub(super) fn is_large_claude(model: &str) -> bool {
    claude_version(model) >= Some((4, 6)) && !model.contains("haiku")
}

/// Whether the model accepts its earlier thinking only if the prompt before it is unchanged.
pub(super) fn binds_thinking(model: &str) -> bool {
    claude_version(model) >= Some((5, 0))
}

/// Whether a model of Google's thinks, and signs its thoughts.
pub(super) fn gemini_thinks(model: &str) -> bool {
    !["gemini-1", "gemini-2.0", "gemini-2.5-flash-image", "gemma"].iter().any(|other| model.contains(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_or_a_size_is_no_version() {
        for (model, family, expected) in [
            ("claude-3-7-sonnet-latest", "claude", Some((3, 7))),
            ("claude-sonnet-4-20250514", "claude", Some((4, 0))),
            ("anthropic/claude-opus-4.6", "claude", Some((4, 6))),
            ("gpt-5-2025-08-07", "gpt-", Some((5, 0))),
            ("gpt-4o-mini", "gpt-", Some((4, 0))),
            ("gpt-oss-20b", "gpt-", None),
            ("gpt-35-turbo", "gpt-", None),
        ] {
            assert_eq!(version(model, family), expected, "{model}");
        }
    }
}
