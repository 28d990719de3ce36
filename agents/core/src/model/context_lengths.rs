//! The context lengths of well-known models.

use super::families::{is_large_claude, is_openai_reasoner, version};

pub(super) const DEFAULT: u64 = 128_000;

/// Context lengths by the prefix of a model's name. The first match wins.
const KNOWN: &[(&str, u64)] = &[
    ("claude-", 200_000),
    ("codestral", 256_000),
    ("codex-mini", 200_000),
    ("gemini-2.5-flash-image", 32_768),
    ("gemini-", 1_048_576),
    ("gpt-3.5-turbo", 16_385),
    ("gpt-4.1", 1_047_576),
    ("gpt-5", 400_000),
    ("o1-mini", 128_000),
    ("o1", 200_000),
    ("o3", 200_000),
    ("o4-mini", 200_000),
    ("open-mistral-7b", 8000),
    ("open-mixtral-8x22b", 64_000),
    ("open-mixtral-8x7b", 32_000),
];

/// Ollama gives every model 4k, 32k or 256k tokens, depending on the machine's video memory, and silently cuts a longer
/// prompt. We assume 32k, since an agent's prompt and tools alone would nearly fill 4k.
const OLLAMA: u64 = 32_768;

/// How many tokens a prompt may have. `given` is the window that an alias states.
pub(super) fn of(provider: &str, name: &str, given: Option<u64>) -> u64 {
    match given.unwrap_or_else(|| window(provider, name)) {
        // OpenAI reserves 128,000 tokens of these windows for output, however short the answer is.
        window @ (400_000 | 1_050_000) if is_openai_reasoner(name) => window - 128_000,
        window => window,
    }
}

fn window(provider: &str, name: &str) -> u64 {
    if provider == "ollama" && !name.ends_with("cloud") {
        return OLLAMA;
    }
    // A router prefixes the name with the vendor, as in `anthropic/claude-sonnet-4.5`.
    let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    if is_large_claude(&name) {
        return 1_000_000;
    }
    if version(&name, "gpt-") >= Some((6, 0)) && !name.contains("-chat") {
        return 1_050_000;
    }
    // OpenAI's `-chat` variants have smaller windows than the rest of their families.
    let known = KNOWN.iter().find(|(start, _)| name.starts_with(start) && !name.contains("-chat"));
    known.map_or(DEFAULT, |(_, length)| *length)
}
