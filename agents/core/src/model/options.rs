//! How a model is asked to answer, and the `model_settings` of an agent's file.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::types::nearest;

/// Options that control how a model answers. An option that is `None` is left to the provider.
///
/// The built-in providers leave out an option that their API lacks, or refuses in combination with another option.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ModelOptions {
    /// How random the answer is, from 0 to 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// The share of the likeliest tokens to choose from, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// Asks for the same answer to the same prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The most tokens in a turn, reasoning included. It overrides the setting of the same name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u64>,
    /// How hard a reasoning model works.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<ReasoningEffort>,
    /// Whether the model reasons before it answers, for providers that have such a switch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extended_thinking: Option<bool>,
    /// The most tokens to spend on reasoning, for providers that take a budget. Setting it turns reasoning on, unless
    /// `extended_thinking` turns it off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget_tokens: Option<u64>,
}

/// How hard a reasoning model works. Few models accept every level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReasoningEffort {
    /// No reasoning.
    None,
    /// The least reasoning that is possible.
    Minimal,
    /// A little reasoning.
    Low,
    /// A moderate amount of reasoning.
    Medium,
    /// A lot of reasoning.
    High,
    /// More reasoning than `High`.
    XHigh,
    /// The most reasoning that is possible.
    Max,
}

/// For each option, our name and then the names that Code Puppy uses for it with other providers.
const KEYS: &[&[&str]] = &[
    &["temperature"],
    &["top_p"],
    &["seed"],
    &["max_output_tokens", "max_tokens"],
    &["reasoning_effort", "effort", "thinking_level"],
    &["extended_thinking", "thinking_enabled", "thinking_type"],
    &["budget_tokens"],
];

const ONLY_CODE_PUPPYS: &[&str] = &[
    "clear_thinking",
    "custom",
    "glm_reasoning_effort",
    "interleaved_thinking",
    "reasoning_context",
    "reasoning_mode",
    "retry_main_max_attempts",
    "retry_main_strategy",
    "retry_subagent_max_attempts",
    "retry_subagent_strategy",
    "summary",
    "thinking_display",
    "verbosity",
];

/// Words that mark a key as configuring the connection. Such keys are refused: an agent's file may come with a project,
/// so it must not control where a prompt or an API key goes.
const CONNECTION_WORDS: &[&str] =
    &["apibase", "apikey", "auth", "baseurl", "endpoint", "header", "host", "key", "proxy", "secret", "url"];

const LARGEST_NUMBER: u64 = i32::MAX as u64;

impl ModelOptions {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Keeps the options that an alias's `supported_settings` lists under any of their names, and `max_output_tokens`.
    pub(super) fn only(&self, supported: &[String]) -> Self {
        let listed = |name: &&str| supported.iter().any(|listed| listed.eq_ignore_ascii_case(name));
        let has = |option| KEYS.iter().any(|names| names[0] == option && names.iter().any(listed));
        Self {
            temperature: self.temperature.filter(|_| has("temperature")),
            top_p: self.top_p.filter(|_| has("top_p")),
            seed: self.seed.filter(|_| has("seed")),
            max_output_tokens: self.max_output_tokens,
            reasoning_effort: self.reasoning_effort.filter(|_| has("reasoning_effort")),
            extended_thinking: self.extended_thinking.filter(|_| has("extended_thinking")),
            budget_tokens: self.budget_tokens.filter(|_| has("budget_tokens")),
        }
    }

    /// Reads an agent's `model_settings`, and returns a warning for each key that has no effect.
    pub(crate) fn from_agent_file(settings: &Map<String, Value>) -> Result<(Self, Vec<String>), String> {
        let (mut given, mut warnings) = (Vec::new(), Vec::new());
        for (key, value) in settings {
            let name = key.trim().to_lowercase().replace('-', "_");
            let known = KEYS.iter().find_map(|names| Some((names.iter().position(|known| *known == name)?, names[0])));
            match known {
                Some((rank, option)) => given.extend((!value.is_null()).then_some((rank, option, key, value))),
                None => warnings.push(unused(key, &name)?),
            }
        }
        given.sort_by_key(|(rank, ..)| *rank);

        let mut options = Self::default();
        for (_, option, key, value) in given {
            match options.set(option, value) {
                Ok(true) => {}
                Ok(false) => warnings.push(format!("`model_settings.{key}` is ignored: another key sets `{option}`")),
                Err(wanted) => return Err(format!("`model_settings.{key}` must be {wanted}")),
            }
        }
        Ok((options, warnings))
    }

    /// Sets `option` unless it already has a value. Returns whether it now equals `value`.
    fn set(&mut self, option: &str, value: &Value) -> Result<bool, String> {
        fn keep<T: PartialEq + Copy>(slot: &mut Option<T>, value: T) -> bool {
            *slot.get_or_insert(value) == value
        }
        Ok(match option {
            "temperature" => keep(&mut self.temperature, number(value, 2.0)?),
            "top_p" => keep(&mut self.top_p, number(value, 1.0)?),
            "seed" => keep(&mut self.seed, whole_number(value, 0..=LARGEST_NUMBER)?),
            "max_output_tokens" => keep(&mut self.max_output_tokens, whole_number(value, 1..=LARGEST_NUMBER)?),
            "reasoning_effort" => keep(&mut self.reasoning_effort, effort(value)?),
            "extended_thinking" => keep(&mut self.extended_thinking, switch(value)?),
            _ => keep(&mut self.budget_tokens, whole_number(value, 1024..=LARGEST_NUMBER)?),
        })
    }
}

/// Returns the warning for an unknown key, or an error if the key tries to configure the connection.
fn unused(key: &str, name: &str) -> Result<String, String> {
    let key = key.escape_debug();
    let mut words = name.split(['_', '.', ' ']).map(|word| word.trim_end_matches('s'));
    if words.any(|word| CONNECTION_WORDS.iter().any(|ending| word.ends_with(ending))) {
        return Err(format!("`model_settings.{key}` is refused: endpoints, headers and keys belong in models.json"));
    }
    if ONLY_CODE_PUPPYS.contains(&name) {
        return Ok(format!("`model_settings.{key}` is ignored: Hookpoint has no such option"));
    }
    Ok(match nearest(name, KEYS.iter().copied().flatten()) {
        Some(nearest) => format!("`model_settings.{key}` is ignored; the nearest is `{nearest}`"),
        None => format!("`model_settings.{key}` is ignored: there is no such option"),
    })
}

fn number(value: &Value, most: f64) -> Result<f64, String> {
    value.as_f64().filter(|number| (0.0..=most).contains(number)).ok_or_else(|| format!("a number from 0 to {most}"))
}

/// Python writes some whole numbers as `10000.0`.
fn whole_number(value: &Value, range: RangeInclusive<u64>) -> Result<u64, String> {
    let whole = value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|number| number as u64);
    let wanted = || format!("a whole number from {} to {}", range.start(), range.end());
    whole.filter(|number| range.contains(number)).ok_or_else(wanted)
}

fn word(value: &Value) -> String {
    value.as_str().unwrap_or_default().trim().to_lowercase()
}

fn effort(value: &Value) -> Result<ReasoningEffort, String> {
    let wanted = "one of none, minimal, low, medium, high, xhigh and max";
    serde_json::from_value(word(value).into()).map_err(|_| wanted.to_owned())
}

/// `enabled` and `adaptive` both mean "on", because which of the two is sent depends on the model.
fn switch(value: &Value) -> Result<bool, String> {
    match (value.as_bool(), &*word(value)) {
        (Some(on), _) => Ok(on),
        (_, "enabled" | "adaptive") => Ok(true),
        (_, "off" | "disabled") => Ok(false),
        _ => Err("one of true, false, enabled, adaptive and off".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(settings: Value) -> Result<(Value, Vec<String>), String> {
        let (options, warnings) = ModelOptions::from_agent_file(settings.as_object().unwrap())?;
        Ok((json!(options), warnings))
    }

    #[test]
    fn code_puppys_names_and_spellings_are_read() {
        let settings = json!({
            " Temperature": 1, "top-p": 0.5, "seed": null, "max_tokens": 9000.0,
            "effort": "XHigh", "extended_thinking": "adaptive", "thinking_enabled": true, "budget_tokens": 2048,
        });
        let options = json!({
            "temperature": 1.0, "top_p": 0.5, "max_output_tokens": 9000,
            "reasoning_effort": "xhigh", "extended_thinking": true, "budget_tokens": 2048,
        });
        assert_eq!(read(settings), Ok((options, Vec::new())));
    }

    #[test]
    fn a_key_without_effect_gets_a_warning() {
        let settings = json!({ "effort": "low", "reasoning_effort": "high", "temprature": 0, "verbosity": "low" });
        let (options, warnings) = read(settings).unwrap();
        assert_eq!(options, json!({ "reasoning_effort": "high" }));
        let expected = [
            "`model_settings.temprature` is ignored; the nearest is `temperature`",
            "`model_settings.verbosity` is ignored: Hookpoint has no such option",
            "`model_settings.effort` is ignored: another key sets `reasoning_effort`",
        ];
        assert_eq!(warnings, expected);
    }

    #[test]
    fn a_wrong_value_or_a_say_in_the_connection_is_an_error_that_names_the_key() {
        let wrong = json!({
            "temperature": "hot", "top_p": 1.5, "seed": -1, "max_output_tokens": 0, "budget_tokens": 2048.5,
            "effort": "ultra", "extended_thinking": 1,
            "base_url": "", "apiKey": "", "extra_headers": {}, "custom_endpoint": {},
        });
        for (key, value) in wrong.as_object().unwrap() {
            let error = read(json!({ key: value })).unwrap_err();
            assert!(error.starts_with(&format!("`model_settings.{key}` ")), "{error}");
        }
    }
}
