//! How much well-known models can read.

pub(super) const DEFAULT: u64 = 128_000;

/// By the start of the name. The first match counts.
const KNOWN: &[(&str, u64)] = &[
    ("claude-", 200_000),
    ("gemini-", 1_048_576),
    ("gpt-3.5-turbo", 16_385),
    ("gpt-4.1", 1_047_576),
    // Its window is 400,000, but no more than this may be input.
    ("gpt-5", 272_000),
    ("o1-mini", 128_000),
    ("o1", 200_000),
    ("o3", 200_000),
    ("o4-mini", 200_000),
];

pub(super) fn of(name: &str) -> u64 {
    // A router puts the maker in front.
    let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    // OpenAI's `-chat` variants have less than their families.
    let known = KNOWN.iter().find(|(start, _)| name.starts_with(start) && !name.contains("-chat"));
    known.map_or(DEFAULT, |(_, length)| *length)
}
