//! One turn, as each provider's documentation says that it is streamed.

use serde_json::{Value, json};

use crate::support::{delta, finish, text};

#[derive(Clone, Copy, Default)]
pub struct Script<'a> {
    pub text: &'a str,
    /// Each is a name and arguments.
    pub calls: &'a [(&'a str, &'a str)],
    /// Every call has this index.
    pub index: Option<u64>,
    pub hits_limit: bool,
}

impl Script<'_> {
    /// The turn reasons `Hm.`, and costs 10 tokens in, 4 of them cached, and 7 out. It ends as if it
    /// had no calls, and only its last event says why.
    pub fn events(self, provider: &str) -> Vec<Value> {
        match provider {
            "anthropic" => self.anthropic(),
            "gemini" => self.gemini(),
            "openai-responses" => self.responses(),
            _ => self.chat(provider),
        }
    }

    fn chat(self, provider: &str) -> Vec<Value> {
        let reasoning = match provider {
            "openai" => json!({ "reasoning_content": "Hm." }),
            "mistral" => {
                json!({ "content": [{ "type": "thinking", "thinking": [{ "type": "text", "text": "Hm." }] }] })
            }
            _ => json!({ "reasoning": "Hm." }),
        };
        let mut events = vec![delta(reasoning), text(self.text)];
        for (n, (name, arguments)) in self.calls.iter().enumerate() {
            let start = json!({ "index": self.index, "id": format!("id{n}"), "function": { "name": name } });
            let more = json!({ "index": self.index, "function": { "arguments": arguments } });
            events.extend([start, more].map(|call| delta(json!({ "tool_calls": [call] }))));
        }
        let mut end = finish(if self.hits_limit { "length" } else { "stop" });
        end["usage"] =
            json!({ "prompt_tokens": 10, "prompt_tokens_details": { "cached_tokens": 4 }, "completion_tokens": 7 });
        events.push(end);
        events
    }

    fn anthropic(self) -> Vec<Value> {
        let usage = json!({ "input_tokens": 5, "cache_read_input_tokens": 4, "cache_creation_input_tokens": 1 });
        let mut events =
            vec![json!({ "type": "message_start", "message": { "usage": usage } }), json!({ "type": "ping" })];
        let mut block = |block, delta| {
            events.push(json!({ "type": "content_block_start", "index": self.index, "content_block": block }));
            events.push(json!({ "type": "content_block_delta", "index": self.index, "delta": delta }));
            events.push(json!({ "type": "content_block_stop", "index": self.index }));
        };
        block(json!({ "type": "thinking", "thinking": "" }), json!({ "type": "thinking_delta", "thinking": "Hm." }));
        block(json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": self.text }));
        for (n, (name, arguments)) in self.calls.iter().enumerate() {
            let start = json!({ "type": "tool_use", "id": format!("id{n}"), "name": name, "input": {} });
            block(start, json!({ "type": "input_json_delta", "partial_json": arguments }));
        }
        let stop = json!({ "stop_reason": if self.hits_limit { "max_tokens" } else { "end_turn" } });
        events.push(json!({ "type": "message_delta", "delta": stop, "usage": { "output_tokens": 7 } }));
        events
    }

    fn responses(self) -> Vec<Value> {
        let mut events = vec![
            json!({ "type": "response.reasoning_summary_text.delta", "delta": "Hm." }),
            json!({ "type": "response.output_text.delta", "delta": self.text }),
        ];
        for (n, (name, arguments)) in self.calls.iter().enumerate() {
            let item = |arguments| json!({ "type": "function_call", "call_id": format!("id{n}"), "name": name, "arguments": arguments });
            events.extend([
                json!({ "type": "response.output_item.added", "output_index": self.index, "item": item("") }),
                json!({ "type": "response.function_call_arguments.delta", "output_index": self.index, "delta": arguments }),
                json!({ "type": "response.output_item.done", "output_index": self.index, "item": item(arguments) }),
            ]);
        }
        let usage = json!({ "input_tokens": 10, "input_tokens_details": { "cached_tokens": 4 }, "output_tokens": 7 });
        let kind = if self.hits_limit { "response.incomplete" } else { "response.completed" };
        events.push(json!({ "type": kind, "response": { "usage": usage } }));
        events
    }

    fn gemini(self) -> Vec<Value> {
        let part = |part| json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }] });
        let mut events = vec![part(json!({ "text": "Hm.", "thought": true })), part(json!({ "text": self.text }))];
        let mut reason = if self.hits_limit { "MAX_TOKENS" } else { "STOP" };
        for (name, arguments) in self.calls {
            // Gemini sends a call whole or not at all.
            match serde_json::from_str::<Value>(arguments) {
                Ok(args) => events.push(part(json!({ "functionCall": { "name": name, "args": args } }))),
                Err(_) if arguments.is_empty() => events.push(part(json!({ "functionCall": { "name": name } }))),
                Err(_) => reason = "MALFORMED_FUNCTION_CALL",
            }
        }
        let usage = json!({
            "promptTokenCount": 10, "cachedContentTokenCount": 4, "candidatesTokenCount": 5, "thoughtsTokenCount": 2,
        });
        events.push(json!({ "candidates": [{ "finishReason": reason }], "usageMetadata": usage }));
        events
    }
}
