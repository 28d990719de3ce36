//! OpenAI's Chat Completions, and the providers that follow it.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::Fragment;
use super::draft::append;
use super::history::{Entry, Ids, result_text};
use super::list::{Kind, List};
use super::{Draft, Request, StreamError, Wire, count, json_text, list, options, text};
use crate::types::{StopReason, Usage};

/// A filler message in the assistant's role, since Mistral refuses a user message straight after a tool result.
const AFTER_RESULTS: &str = "I have the results.";
/// The field in which some servers send reasoning. The name is also saved as an opaque field, to mark a turn whose
/// reasoning must be sent back with its calls.
const REASONING_CONTENT: &str = "reasoning_content";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::model) enum Chat {
    OpenAi,
    Mistral,
    Ollama,
    OpenRouter,
    Zai,
}

#[derive(Default, Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reasoning_details: Vec<&'a Value>,
}

impl<'a> Message<'a> {
    fn new(role: &'static str, content: impl Into<Cow<'a, str>>) -> Self {
        Self { role, content: content.into(), ..Self::default() }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Function<'a>,
    /// Gemini's signature of the call, when Gemini is reached through this format.
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: String,
}

impl Wire for Chat {
    fn path(&self, _model: &str) -> Vec<String> {
        vec!["chat".into(), "completions".into()]
    }

    fn fields(&self, request: &Request<'_>) -> Value {
        let tools = request.prompt.tools.iter().map(|tool| {
            let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.parameters });
            json!({ "type": "function", "function": function })
        });
        json!({
            "model": request.model,
            "stream": true,
            // Mistral reports usage without being asked, and refuses fields that it does not know.
            "stream_options": (*self != Self::Mistral).then(|| json!({ "include_usage": true })),
            "tools": Vec::from_iter(tools),
        })
    }

    fn options(&self, request: &Request<'_>) -> Value {
        options::chat(*self, request.model, request.options)
    }

    fn list_name(&self) -> &'static str {
        "messages"
    }

    fn ids(&self) -> Ids {
        match self {
            Self::OpenAi | Self::Ollama | Self::Zai => Ids::Short,
            Self::OpenRouter => Ids::Plain,
            Self::Mistral => Ids::Nine,
        }
    }

    fn has_images_in_results(&self, _model: &str) -> bool {
        false
    }

    fn begin_list(&self, system: &str, list: &mut List) {
        if !system.is_empty() {
            list.push(Kind::System, &Message::new("system", system));
        }
    }

    fn write(&self, _model: &str, entry: Entry<'_>, list: &mut List) {
        match entry {
            Entry::User(text, []) if *self == Self::Mistral && list.last_kind() == Some(Kind::User) => {
                list.append_text(&format!("\n\n{text}"));
            }
            Entry::User(text, images) => {
                if *self == Self::Mistral && list.last_kind() == Some(Kind::Result) {
                    list.push(Kind::Assistant, &Message::new("assistant", AFTER_RESULTS));
                }
                if images.is_empty() {
                    return list.push(Kind::User, &Message::new("user", text));
                }
                let images =
                    images.iter().map(|image| json!({ "type": "image_url", "image_url": { "url": image.url() } }));
                let content = Value::from_iter([json!({ "type": "text", "text": text })].into_iter().chain(images));
                list.push(Kind::UserWithImages, &json!({ "role": "user", "content": content }));
            }
            Entry::Assistant(said) => {
                let wants_reasoning =
                    !said.calls.is_empty() && said.opaque(None).any(|field| field == REASONING_CONTENT);
                let calls = said.calls.iter().map(|(id, call)| Call {
                    id,
                    function: Function { name: &call.name, arguments: json_text(&call.arguments) },
                    extra_content: said.opaque(Some(&call.id)).next(),
                });
                let message = Message {
                    tool_calls: calls.collect(),
                    reasoning_content: wants_reasoning.then_some(&said.turn.reasoning),
                    reasoning_details: said.opaque(None).filter(|field| field.is_object()).collect(),
                    ..Message::new("assistant", said.text().unwrap_or_default())
                };
                list.push(Kind::Assistant, &message);
            }
            Entry::Result(id, result) => {
                list.push(
                    Kind::Result,
                    &Message { tool_call_id: Some(&id), ..Message::new("tool", result_text(result)) },
                );
            }
        }
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), StreamError> {
        let (choice, usage) = (&event["choices"][0], &event["usage"]);
        let delta = &choice["delta"];
        read_reasoning(delta, draft);
        draft.add_text(text(&delta["content"]));
        draft.add_text(text(&delta["refusal"]));
        // Mistral's reasoning models send a list of chunks in place of text.
        for chunk in list(&delta["content"]) {
            list(&chunk["thinking"]).iter().for_each(|thought| draft.add_reasoning(text(&thought["text"])));
            draft.add_text(text(&chunk["text"]));
        }
        for call in list(&delta["tool_calls"]) {
            let function = &call["function"];
            let fragment = Fragment::new(&call["index"], &call["id"], &function["name"], &function["arguments"]);
            let opaque = call.get("extra_content").filter(|content| !content.is_null()).cloned();
            draft.calls.add(Fragment { opaque, ..fragment });
        }
        if usage.is_object() {
            draft.usage = Some(Usage {
                input_tokens: count(&usage["prompt_tokens"]),
                cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
                output_tokens: count(&usage["completion_tokens"]),
                estimated: false,
            });
        }
        let word = text(&choice["finish_reason"]);
        let stop = match &*word.to_ascii_lowercase() {
            "" => return Ok(()),
            "stop" | "tool_calls" | "function_call" => StopReason::Finished,
            "length" | "max_tokens" => StopReason::TokenLimit,
            "model_length" | "model_context_window_exceeded" => return Err(StreamError::context_full()),
            "content_filter" | "sensitive" | "refusal" | "safety" => {
                draft.filtered(&[word, text(&choice["native_finish_reason"])])
            }
            "error" | "abort" | "insufficient_system_resource" | "network_error" => {
                return Err(StreamError::stopped(word));
            }
            _ => StopReason::Other(word.to_owned()),
        };
        // A later `stop` must not hide that the turn was cut off.
        if matches!(draft.stop, None | Some(StopReason::Finished)) {
            draft.stop = Some(stop);
        }
        Ok(())
    }
}

fn read_reasoning(delta: &Value, draft: &mut Draft) {
    match text(&delta[REASONING_CONTENT]) {
        "" => draft.add_reasoning(text(&delta["reasoning"])),
        reasoning => {
            draft.add_reasoning(reasoning);
            if !draft.opaque.iter().any(|(_, field)| field == REASONING_CONTENT) {
                draft.add_opaque(REASONING_CONTENT.into());
            }
        }
    }
    // OpenRouter streams each block of signed reasoning in pieces, and wants it back whole.
    for detail in list(&delta["reasoning_details"]) {
        let Some(fields) = detail.as_object() else { continue };
        let same_block = |last: &&mut Value| {
            last.is_object()
                && last["type"] == detail["type"]
                && last["index"] == detail["index"]
                && detail["type"] != "reasoning.encrypted"
                && text(&last["signature"]).is_empty()
        };
        let Some(block) = draft.last_opaque().filter(same_block) else {
            draft.add_opaque(detail.clone());
            continue;
        };
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            match &**name {
                "text" | "summary" => append(block, name, text(value)),
                _ => block[name] = value.clone(),
            }
        }
    }
}
