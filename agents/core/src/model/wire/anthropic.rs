//! Anthropic's Messages.

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::Fragment;
use super::draft::append;
use super::history::{CallId, Entry, Ids, entries};
use super::{Draft, Request, StreamError, Wire, count, options, text, write_body};
use crate::types::StopReason;

pub(in crate::model) struct Anthropic;

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    ToolUse {
        id: CallId<'a>,
        name: &'a str,
        input: &'a Value,
    },
    ToolResult {
        tool_use_id: CallId<'a>,
        #[serde(skip_serializing_if = "str::is_empty")]
        content: &'a str,
        is_error: bool,
    },
    #[serde(untagged)]
    Thinking(&'a Value),
    #[serde(untagged)]
    Breakpoint(Box<Value>),
}

/// Asks for the prompt to be cached up to and including `block`.
fn breakpoint(block: &Block<'_>) -> Block<'static> {
    let mut block = json!(block);
    block["cache_control"] = json!({ "type": "ephemeral" });
    Block::Breakpoint(Box::new(block))
}

fn messages<'a>(&Request { prompt, origin, .. }: &Request<'a>) -> Vec<Message<'a>> {
    let mut messages: Vec<Message<'a>> = Vec::new();
    let mut push = |role, block| match messages.last_mut() {
        Some(last) if last.role == role => last.content.push(block),
        _ => messages.push(Message { role, content: vec![block] }),
    };
    for entry in entries(&prompt.messages, Ids::Plain) {
        match entry {
            Entry::User(text) => push("user", Block::Text { text }),
            Entry::Assistant { turn, text, calls } => {
                // Thinking without a signature would be refused.
                let signed =
                    |block: &&Value| block["type"] != "thinking" || !super::text(&block["signature"]).is_empty();
                let thinking = origin.open(turn, None).filter(signed).map(Block::Thinking);
                let calls =
                    calls.into_iter().map(|(id, call)| Block::ToolUse { id, name: &call.name, input: &call.arguments });
                let blocks = thinking.chain(text.map(|text| Block::Text { text })).chain(calls);
                blocks.for_each(|block| push("assistant", block));
            }
            Entry::Result(tool_use_id, result) => {
                push("user", Block::ToolResult { tool_use_id, content: &result.text, is_error: result.is_error });
            }
        }
    }
    // The last writes this turn's entry. The one before reads the last turn's, which the server
    // would not find by itself more than 20 blocks back.
    for message in messages.iter_mut().rev().filter(|message| message.role == "user").take(2) {
        if let Some(block) = message.content.last_mut() {
            *block = breakpoint(block);
        }
    }
    messages
}

impl Wire for Anthropic {
    fn path(&self, _model: &str) -> Vec<String> {
        vec!["messages".into()]
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        key.into_iter().chain([("anthropic-version", "2023-06-01".to_owned())]).collect()
    }

    fn body(&self, request: &Request<'_>) -> Vec<u8> {
        let Request { model, prompt, .. } = request;
        let tools = prompt
            .tools
            .iter()
            .map(|tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters }));
        let fields = json!({
            "model": model,
            "stream": true,
            "tools": Vec::from_iter(tools),
            // Tools come first in the cache, so this covers them too.
            "system": (!prompt.system.trim().is_empty()).then(|| [breakpoint(&Block::Text { text: &prompt.system })]),
        });
        write_body(fields, options::anthropic(model, request.options), "messages", &messages(request))
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), StreamError> {
        match text(&event["type"]) {
            "message_start" => read_usage(&event["message"]["usage"], draft),
            "content_block_start" => start_block(&event["index"], &event["content_block"], draft),
            "content_block_delta" => extend_block(&event["index"], &event["delta"], draft),
            "message_delta" => {
                read_usage(&event["usage"], draft);
                draft.stop = Some(match text(&event["delta"]["stop_reason"]) {
                    "" => return Ok(()),
                    "end_turn" | "tool_use" | "stop_sequence" => StopReason::Finished,
                    "max_tokens" | "model_context_window_exceeded" => StopReason::TokenLimit,
                    "refusal" => StopReason::Filtered,
                    word => StopReason::Other(word.to_owned()),
                });
            }
            "message_stop" => draft.end(),
            _ => {}
        }
        Ok(())
    }
}

fn start_block(index: &Value, block: &Value, draft: &mut Draft) {
    match text(&block["type"]) {
        "text" => draft.add_text(text(&block["text"])),
        "thinking" | "redacted_thinking" => {
            draft.add_reasoning(text(&block["thinking"]));
            draft.opaque.push(block.clone());
        }
        "tool_use" => {
            // An empty object only holds the place of the arguments that follow.
            let input = Some(&block["input"]).filter(|input| **input != json!({})).unwrap_or(&Value::Null);
            draft.calls.0.push(Fragment::new(index, &block["id"], &block["name"], input));
        }
        _ => {}
    }
}

fn extend_block(index: &Value, delta: &Value, draft: &mut Draft) {
    let field = match text(&delta["type"]) {
        "text_delta" => return draft.add_text(text(&delta["text"])),
        "input_json_delta" => {
            return draft.calls.add(Fragment::new(index, &Value::Null, &Value::Null, &delta["partial_json"]));
        }
        "thinking_delta" => "thinking",
        "signature_delta" => "signature",
        _ => return,
    };
    draft.add_reasoning(text(&delta["thinking"]));
    if let Some(block) = draft.opaque.last_mut() {
        append(block, field, text(&delta[field]));
    }
}

/// The counts are running totals, and a later event may leave some out.
fn read_usage(counts: &Value, draft: &mut Draft) {
    if !counts.is_object() {
        return;
    }
    let usage = draft.usage.get_or_insert_default();
    let input = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let input = input.iter().map(|field| count(&counts[field])).fold(0, u64::saturating_add);
    usage.input_tokens = usage.input_tokens.max(input);
    usage.cached_tokens = usage.cached_tokens.max(count(&counts["cache_read_input_tokens"]));
    usage.output_tokens = usage.output_tokens.max(count(&counts["output_tokens"]));
}
