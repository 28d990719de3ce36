//! Recognises stand-ins: the placeholders that people give as the API key of a local server, which needs no key.
//!
//! Stand-ins are not secret, and they occur in ordinary text, which masking them would garble.

/// Shorter values are all stand-ins, such as `none`, `EMPTY` or `ollama`.
const SHORTEST_KEY: usize = 8;

/// A stand-in has one of these words: a server's name, or a word that says that it is not real.
const TELLING: &str = "any anything changeme docker dummy empty example fake gpt4all ignored koboldcpp litellm llama \
    llamacpp llamafile lm lmstudio localai masked no nokey none not notneeded ollama placeholder sglang unused vllm your";

/// All other words of a stand-in must be among these.
const FILLING: &str =
    "a ant api cpp for here is key local locally needed openai real required sk string studio token used value";

const VLLM_EXAMPLE: &str = "token-abc123";

pub(crate) fn is_stand_in(key: &str) -> bool {
    let lower_case = key.to_lowercase();
    let words = Vec::from_iter(lower_case.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let is_phrase = words.iter().any(|word| is_in(TELLING, word))
        && words.iter().all(|word| is_in(TELLING, word) || is_in(FILLING, word));
    // As in `sk-xxxxxxxx` or `sk-11111111`.
    let is_blanked = lower_case.strip_prefix("sk-").is_some_and(|rest| rest.trim_matches(['x', '0', '1']).is_empty());
    key.len() < SHORTEST_KEY || is_phrase || is_blanked || key == VLLM_EXAMPLE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_has_no_part_that_anyone_could_have_to_guess() {
        let stand_ins = "EMPTY ollama lm-studio lmstudio not-needed NOT_NEEDED not-needed-locally sk-no-key-required \
            no-key-required token-abc123 sk-111111111111 sk-xxxxxxxx dummy-key <your-api-key-here> llama.cpp [masked]";
        for key in stand_ins.split(' ') {
            assert!(is_stand_in(key), "{key}");
        }
        for key in ["sk-no-key-8f3a", "lm-studio-Zq81", "my-local-secret", "api-key-token", "sk-111111112", "!@#$%^&*"]
        {
            assert!(!is_stand_in(key), "{key}");
        }
    }
}
