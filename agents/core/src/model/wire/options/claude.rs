//! The options that each generation of Claude takes.

use serde_json::{Value, json};

use super::thinking;
use crate::model::families::{claude_version, is_large_claude};
use crate::model::{ModelOptions, ReasoningEffort as Effort};

const SMALLEST_BUDGET: u64 = 1024;
const DEFAULT_BUDGET: u64 = 10_000;
const ROOM_TO_ANSWER: u64 = 4096;

struct Claude<'a> {
    name: &'a str,
    /// `None` for another maker's model that speaks this format.
    version: Option<(u8, u8)>,
}

pub(in crate::model::wire) fn anthropic(name: &str, options: &ModelOptions) -> Value {
    let model = Claude { name, version: claude_version(name) };
    let mut limit = options.max_output_tokens.unwrap_or_else(|| model.default_limit());
    let thinking = match thinking(options) {
        Some(true) if model.is_from(4, 6) => json!({ "type": "adaptive", "display": "summarized" }),
        Some(true) if model.version.is_none() || model.is_from(3, 7) => {
            let wanted = options.budget_tokens.unwrap_or(DEFAULT_BUDGET);
            if options.max_output_tokens.is_none() {
                limit = wanted.saturating_add(ROOM_TO_ANSWER).clamp(limit, model.largest_limit());
            }
            // The budget counts toward the limit, and has to be below it.
            let budget = if wanted < limit { wanted } else { limit - ROOM_TO_ANSWER.min(limit / 2) };
            json!((budget >= SMALLEST_BUDGET).then(|| json!({ "type": "enabled", "budget_tokens": budget })))
        }
        Some(false) if model.can_stop_thinking() => json!({ "type": "disabled" }),
        _ => Value::Null,
    };
    let is_off = thinking["type"] == "disabled";
    let (temperature, top_p) = match (options.temperature, options.top_p) {
        _ if model.is_from(4, 7) => (None, None),
        (_, top_p) if !thinking.is_null() && !is_off => (None, top_p.filter(|top_p| *top_p >= 0.95)),
        // Claude accepts a temperature or `top_p`, but not both.
        (Some(temperature), top_p) => (Some(temperature.min(1.0)), top_p.filter(|_| model.version.is_none())),
        (None, top_p) => (None, top_p),
    };
    let effort = options.reasoning_effort.and_then(|effort| model.nearest(effort, is_off));
    json!({
        "max_tokens": limit,
        "temperature": temperature,
        "top_p": top_p,
        "thinking": thinking,
        "output_config": effort.map(|effort| json!({ "effort": effort })),
    })
}

impl Claude<'_> {
    fn is_from(&self, major: u8, minor: u8) -> bool {
        self.version >= Some((major, minor))
    }

    /// The default for `max_tokens`. The API requires a limit, and refuses one that is above the model's own.
    fn default_limit(&self) -> u64 {
        match self.version {
            None | Some((3, 5)) => 8192,
            Some(version) if version < (3, 5) => 4096,
            Some((4, _)) if is_large_claude(self.name) && self.name.contains("sonnet") => 64_000,
            Some(_) if is_large_claude(self.name) => 128_000,
            Some(_) => 32_000,
        }
    }

    /// The largest `max_tokens` of a model that takes a thinking budget.
    fn largest_limit(&self) -> u64 {
        if self.name.contains("opus") && !self.is_from(4, 5) { 32_000 } else { 64_000 }
    }

    /// Whether thinking can be turned off. From Claude 5 on, most models refuse that.
    fn can_stop_thinking(&self) -> bool {
        match self.version {
            Some((5, 0)) => self.name.contains("opus") || self.name.contains("sonnet"),
            Some(version) => version >= (3, 7) && (version < (5, 0) || self.name.contains("haiku")),
            None => true,
        }
    }

    fn nearest(&self, effort: Effort, thinking_is_off: bool) -> Option<Effort> {
        let takes_effort = self.is_from(4, 6) || (self.is_from(4, 5) && self.name.contains("opus"));
        let is_above = match effort {
            Effort::XHigh => !self.is_from(4, 7),
            _ => !self.is_from(4, 6),
        };
        let most = if is_above || (thinking_is_off && self.is_from(5, 0)) { Effort::High } else { Effort::Max };
        takes_effort.then(|| effort.clamp(Effort::Low, most))
    }
}
