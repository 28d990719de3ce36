//! The format of Anthropic's Messages API.

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::Fragment;
use super::draft::append;
use super::history::{Entry, Piece};
use super::list::{Kind, List};
use super::{Draft, Request, StreamError, TextOr, Wire, count, options, text};
use crate::types::{Image, StopReason, ToolResult};

/// Asks for the prompt to be cached up to and including the block that has it.
const BREAKPOINT: &[u8] = br#","cache_control":{"type":"ephemeral"}"#;

pub(in crate::model) struct Anthropic;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a Value,
    },
    ToolResult {
        tool_use_id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        content: Option<TextOr<'a, Block<'a>>>,
        is_error: bool,
    },
    Image {
        source: Source<'a>,
    },
    #[serde(untagged)]
    Thinking(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

fn blocks<'a>(text: &'a str, images: &'a [Image]) -> impl Iterator<Item = Block<'a>> {
    let images = images.iter().map(|Image { media_type, data }| Block::Image { source: Source { media_type, data } });
    (!text.trim().is_empty()).then_some(Block::Text { text }).into_iter().chain(images)
}

impl Wire for Anthropic {
    fn path(&self, _model: &str) -> Vec<String> {
        vec!["messages".into()]
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        key.into_iter().chain([("anthropic-version", "2023-06-01".to_owned())]).collect()
    }

    fn fields(&self, &Request { model, prompt, .. }: &Request<'_>) -> Value {
        let tools = prompt
            .tools
            .iter()
            .map(|tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters }));
        // Tools come before the system prompt in the cache, so this breakpoint covers them too.
        let system = json!({ "type": "text", "text": prompt.system, "cache_control": { "type": "ephemeral" } });
        json!({
            "model": model,
            "stream": true,
            "tools": Vec::from_iter(tools),
            "system": (!prompt.system.trim().is_empty()).then_some([system]),
        })
    }

    fn options(&self, request: &Request<'_>) -> Value {
        options::anthropic(request.model, request.options)
    }

    fn list_name(&self) -> &'static str {
        "messages"
    }

    fn write(&self, _model: &str, entry: Entry<'_>, list: &mut List) {
        let mut push = |kind, block: Block<'_>| {
            let role = if kind == Kind::User { "user" } else { "assistant" };
            list.push_part(kind, &json!({ "role": role, "content": [] }), &block);
        };
        match entry {
            Entry::User(text, images) => blocks(text, images).for_each(|block| push(Kind::User, block)),
            Entry::Assistant(said) => {
                for piece in said.pieces() {
                    let block = match piece {
                        Piece::Text(text) => Block::Text { text },
                        Piece::Call(id, call) => Block::ToolUse { id, name: &call.name, input: &call.arguments },
                        // Thinking without a signature would be refused.
                        Piece::Opaque(block) if block["type"] == "thinking" && text(&block["signature"]).is_empty() => {
                            continue;
                        }
                        Piece::Opaque(block) => Block::Thinking(block),
                    };
                    push(Kind::Assistant, block);
                }
            }
            Entry::Result(id, ToolResult { text, images, is_error, .. }) => {
                let content = match images.is_empty() {
                    true => (!text.is_empty()).then(|| TextOr::Text(text.into())),
                    false => Some(TextOr::Parts(blocks(text, images).collect())),
                };
                push(Kind::User, Block::ToolResult { tool_use_id: &id, content, is_error: *is_error });
            }
        }
    }

    /// Adds cache breakpoints to the last two user messages. The later one writes this turn's cache entry. The earlier
    /// one reads the previous turn's entry, which the server would not find by itself more than 20 blocks back.
    fn copy_list(&self, list: &List, body: &mut Vec<u8>) {
        let latest = Vec::from_iter(list.items.iter().rev().filter(|(kind, _)| *kind == Kind::User).take(2));
        let mut copied = 0;
        for (_, end) in latest.into_iter().rev() {
            let in_last_block = end - "}]}".len();
            body.extend_from_slice(&list.bytes[copied..in_last_block]);
            body.extend_from_slice(BREAKPOINT);
            copied = in_last_block;
        }
        body.extend_from_slice(&list.bytes[copied..]);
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
                    "max_tokens" => StopReason::TokenLimit,
                    "model_context_window_exceeded" => return Err(StreamError::context_full()),
                    "refusal" => {
                        let details = &event["delta"]["stop_details"];
                        draft.filtered(&[text(&details["category"]), text(&details["explanation"])])
                    }
                    word @ ("pause_turn" | "schema_enforcement_failed") => return Err(StreamError::stopped(word)),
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
            // Release any held-back text first, since it came before this block.
            draft.settle();
            draft.add_opaque(block.clone());
        }
        "tool_use" => {
            // An empty object is only a placeholder for the arguments that follow.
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
    if let Some(block) = draft.last_opaque() {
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
