//! What options add to the body of a request.

use serde_json::{Value, json};

use crate::model::Prompt;
use crate::model::providers::Target;
use crate::model::wire::{Origin, Request, Resend, Transcript};

/// Each case is a model, its options, and the fields that they add to the body or change in it.
#[track_caller]
fn assert_sent(cases: Value) {
    for case in cases.as_array().unwrap() {
        let Target { provider, name, .. } = Target::parse(case[0].as_str().unwrap()).unwrap();
        let body = |options: &Value| {
            let options = &serde_json::from_value(options.clone()).unwrap();
            let (prompt, origin) = (&Prompt::default(), &Origin::new("", "", ""));
            let request = Request { model: &name, prompt, options, origin, resend: Resend::All, wants_summary: true };
            let body: Value =
                serde_json::from_slice(&Transcript::default().body(provider.wire, &request).bytes).unwrap();
            body.get("generationConfig").unwrap_or(&body).as_object().unwrap().clone()
        };
        let (plain, mut added) = (body(&json!({})), body(&case[1]));
        added.retain(|name, value| plain.get(name) != Some(value));
        assert_eq!(json!(added), case[2], "{} with {}", case[0], case[1]);
    }
}

#[test]
fn each_provider_gets_the_sampling_options_under_its_own_names() {
    let all = json!({ "temperature": 0.2, "top_p": 0.9, "seed": 7, "max_output_tokens": 50 });
    let usual = json!({ "temperature": 0.2, "top_p": 0.9, "seed": 7, "max_tokens": 50 });
    assert_sent(json!([
        ["openai/m", all, { "temperature": 0.2, "top_p": 0.9, "seed": 7, "max_completion_tokens": 50 }],
        ["openai-responses/m", all, { "temperature": 0.2, "top_p": 0.9, "max_output_tokens": 50 }],
        ["anthropic/m", all, { "temperature": 0.2, "top_p": 0.9, "max_tokens": 50 }],
        ["gemini/m", all, { "temperature": 0.2, "topP": 0.9, "seed": 7, "maxOutputTokens": 50 }],
        ["mistral/m", all, { "temperature": 0.2, "top_p": 0.9, "random_seed": 7, "max_tokens": 50 }],
        ["ollama/m", all, usual],
        ["openrouter/m", all, usual],
        ["zai-api/m", all, usual],
    ]));
}

#[test]
fn openais_models_get_an_effort_or_a_temperature() {
    let (warm, both) = (json!({ "temperature": 0.2 }), json!({ "temperature": 0.2, "reasoning_effort": "low" }));
    let off = json!({ "temperature": 0.2, "reasoning_effort": "none" });
    assert_sent(json!([
        ["openai/gpt-4.1", both, warm],
        ["openai/gpt-5", both, { "reasoning_effort": "low" }],
        ["openai/o3", warm, {}],
        ["openai/gpt-5.2", warm, warm],
        ["openai/gpt-5.5", warm, {}],
        ["openai/gpt-5.5", off, off],
        ["openai/gpt-5.2-chat-latest", both, {}],
        ["openai/gpt-oss-20b", both, both],
        ["openai-responses/gpt-6-sol", both, { "reasoning": { "effort": "low", "summary": "auto" } }],
    ]));
}

#[test]
fn claudes_budget_stays_below_its_limit() {
    let budget = |tokens: u64| json!({ "type": "enabled", "budget_tokens": tokens });
    let (sonnet, opus) = ("anthropic/claude-sonnet-4-5", "anthropic/claude-opus-4-1");
    assert_sent(json!([
        [sonnet, { "extended_thinking": true }, { "thinking": budget(10_000) }],
        [sonnet, { "budget_tokens": 40_000 }, { "thinking": budget(40_000), "max_tokens": 44_096 }],
        [sonnet, { "budget_tokens": 131_072 }, { "thinking": budget(59_904), "max_tokens": 64_000 }],
        [opus, { "budget_tokens": 40_000 }, { "thinking": budget(27_904) }],
        [sonnet, { "budget_tokens": 4000, "max_output_tokens": 4000 }, { "thinking": budget(2000), "max_tokens": 4000 }],
        [sonnet, { "extended_thinking": true, "max_output_tokens": 1000 }, { "max_tokens": 1000 }],
        [sonnet, { "extended_thinking": false, "budget_tokens": 4000 }, { "thinking": { "type": "disabled" } }],
        ["anthropic/claude-3-5-haiku-latest", { "extended_thinking": true }, {}],
    ]));
}

#[test]
fn each_claude_gets_the_thinking_effort_and_sampling_that_it_takes() {
    let all = json!({ "extended_thinking": true, "temperature": 0.2, "top_p": 0.9, "reasoning_effort": "xhigh" });
    let off = json!({ "extended_thinking": false, "reasoning_effort": "max" });
    let adaptive = json!({ "type": "adaptive", "display": "summarized" });
    let effort = |level| json!({ "effort": level });
    assert_sent(json!([
        ["anthropic/claude-haiku-4-5", { "temperature": 1.5, "top_p": 0.9 }, { "temperature": 1.0 }],
        ["anthropic/claude-haiku-4-5", all, { "thinking": { "type": "enabled", "budget_tokens": 10_000 } }],
        ["anthropic/claude-opus-4-5", { "reasoning_effort": "max" }, { "output_config": effort("high") }],
        ["anthropic/claude-opus-4-6", all, { "thinking": adaptive, "output_config": effort("high") }],
        ["anthropic/claude-opus-4-7", all, { "thinking": adaptive, "output_config": effort("xhigh") }],
        ["anthropic/claude-opus-4-7", { "temperature": 0.2 }, {}],
        ["anthropic/claude-opus-5", off, { "thinking": { "type": "disabled" }, "output_config": effort("high") }],
        ["anthropic/claude-opus-5-5", off, { "output_config": effort("max") }],
    ]));
}

#[test]
fn gemini_gets_a_budget_or_a_level() {
    let (both, off) =
        (json!({ "reasoning_effort": "medium", "budget_tokens": 99_999 }), json!({ "extended_thinking": false }));
    let config = |name: &str, value: Value| json!({ "thinkingConfig": { "includeThoughts": true, name: value } });
    assert_sent(json!([
        ["gemini/gemini-2.0-flash", both, {}],
        ["gemini/gemini-2.5-flash", both, config("thinkingBudget", json!(24_576))],
        ["gemini/gemini-2.5-flash", off, { "thinkingConfig": { "thinkingBudget": 0 } }],
        ["gemini/gemini-2.5-flash-lite", { "extended_thinking": true }, config("thinkingBudget", json!(-1))],
        ["gemini/gemini-2.5-pro", off, config("thinkingBudget", json!(128))],
        ["gemini/gemini-3.1-pro-preview", both, config("thinkingLevel", json!("MEDIUM"))],
        ["gemini/gemini-3.1-pro-preview", off, config("thinkingLevel", json!("LOW"))],
    ]));
}

#[test]
fn the_other_providers_are_told_how_to_reason_in_their_own_ways() {
    let (both, off) =
        (json!({ "reasoning_effort": "low", "budget_tokens": 2048 }), json!({ "extended_thinking": false }));
    assert_sent(json!([
        ["mistral/mistral-small-latest", both, { "reasoning_effort": "high" }],
        ["mistral/mistral-large-latest", both, { "reasoning_effort": "low" }],
        ["ollama/qwen3", off, { "reasoning_effort": "none" }],
        ["openrouter/m", both, { "reasoning": { "effort": "low" } }],
        ["openrouter/m", { "budget_tokens": 2048 }, { "reasoning": { "max_tokens": 2048 } }],
        ["openrouter/m", { "extended_thinking": true }, { "reasoning": { "enabled": true } }],
        ["zai-coding/glm-4.6", off, { "thinking": { "type": "disabled" } }],
    ]));
}
