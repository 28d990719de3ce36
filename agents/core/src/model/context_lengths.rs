//! How much well-known models can read.

pub(super) const DEFAULT: u64 = 128_000;

/// By the start of the name. The first match counts.
const KNOWN: &[(&str, u64)] = &[
    ("claude-", 200_000),
    ("codestral", 256_000),
    ("codex-mini", 200_000),
    ("gemini-2.5-flash-image", 32_768),
    ("gemini-", 1_048_576),
    ("gpt-3.5-turbo", 16_385),
    ("gpt-4.1", 1_047_576),
    // Its window is 400,000, but no more than this may be input.
    ("gpt-5", 272_000),
    ("o1-mini", 128_000),
    ("o1", 200_000),
    ("o3", 200_000),
    ("o4-mini", 200_000),
    ("open-mistral-7b", 8000),
    ("open-mixtral-8x22b", 64_000),
    ("open-mixtral-8x7b", 32_000),
];

/// Ollama gives any model 4k, 32k or 256k, by the machine's video memory, and cuts a longer prompt
/// without a word. An agent's prompt and tools alone would nearly fill the first.
const OLLAMA: u64 = 32_768;

pub(super) fn of(provider: &str, name: &str) -> u64 {
    if provider == "ollama" && !name.ends_with("cloud") {
        return OLLAMA;
    }
    // A router puts the maker in front.
    let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    // OpenAI's `-chat` variants have less than their families.
    let known = KNOWN.iter().find(|(start, _)| name.starts_with(start) && !name.contains("-chat"));
    known.map_or(DEFAULT, |(_, length)| *length)
}
