//! The format of OpenAI's Responses API, used without storing anything on the server.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::Fragment;
use super::history::{Entry, Piece, result_text};
use super::list::{Kind, List};
use super::{Draft, Request, StreamError, TextOr, Wire, count, json_text, list, options, text, without_blanks};
use crate::types::{Image, StopReason, Usage};

/// Separates two messages of one turn in the turn's text.
const BETWEEN_MESSAGES: &str = "\n\n";

pub(in crate::model) struct Responses;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    #[serde(rename = "message")]
    User {
        role: &'static str,
        content: Vec<Content<'a>>,
    },
    /// OpenAI also takes bare text with no id here, but llama.cpp does not.
    #[serde(rename = "message")]
    Assistant {
        id: Cow<'a, str>,
        role: &'static str,
        status: &'static str,
        content: [Content<'a>; 1],
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: TextOr<'a, Content<'a>>,
    },
    #[serde(untagged)]
    Reasoning(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    InputText { text: &'a str },
    InputImage { image_url: String, detail: &'static str },
    OutputText { text: &'a str, annotations: [(); 0] },
}

fn input<'a>(text: &'a str, images: &[Image]) -> Vec<Content<'a>> {
    let images = images.iter().map(|image| Content::InputImage { image_url: image.url(), detail: "auto" });
    [Content::InputText { text }].into_iter().chain(images).collect()
}

impl Wire for Responses {
    fn path(&self, _model: &str) -> Vec<String> {
        vec!["responses".into()]
    }

    fn fields(&self, &Request { model, prompt, .. }: &Request<'_>) -> Value {
        let tools = prompt.tools.iter().map(|tool| {
            json!({
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                // Strict schemas have no optional arguments.
                "strict": false,
            })
        });
        // A model that does not reason refuses to be asked for its reasoning.
        let reasons = !["gpt-3", "gpt-4", "-chat"].iter().any(|part| model.contains(part));
        json!({
            "model": model,
            "stream": true,
            "store": false,
            "include": reasons.then_some(["reasoning.encrypted_content"]),
            "tools": Vec::from_iter(tools),
            "instructions": (!prompt.system.is_empty()).then_some(&prompt.system),
        })
    }

    fn options(&self, request: &Request<'_>) -> Value {
        options::responses(request.model, request.options, request.wants_summary)
    }

    fn list_name(&self) -> &'static str {
        "input"
    }

    fn write(&self, _model: &str, entry: Entry<'_>, list: &mut List) {
        match entry {
            Entry::User(text, images) => {
                list.push(Kind::User, &Item::User { role: "user", content: input(text, images) })
            }
            Entry::Assistant(said) => {
                let (mut id, mut phase) = (None, None);
                for piece in said.pieces() {
                    let item = match piece {
                        Piece::Opaque(start) if start["type"] == "message" => {
                            (id, phase) = (start["id"].as_str(), start["phase"].as_str());
                            continue;
                        }
                        Piece::Opaque(reasoning) => Item::Reasoning(reasoning),
                        Piece::Text(text) => {
                            let text = text.strip_prefix(BETWEEN_MESSAGES).unwrap_or(text);
                            let id = id.take().map_or_else(|| format!("msg_{}", list.items.len()).into(), Cow::from);
                            let content = [Content::OutputText { text, annotations: [] }];
                            Item::Assistant { id, role: "assistant", status: "completed", content, phase }
                        }
                        Piece::Call(call_id, call) => {
                            Item::FunctionCall { call_id, name: &call.name, arguments: json_text(&call.arguments) }
                        }
                    };
                    list.push(Kind::Assistant, &item);
                }
            }
            Entry::Result(id, result) => {
                let text = result_text(result);
                let output = if result.images.is_empty() {
                    TextOr::Text(Cow::from(&*text))
                } else {
                    TextOr::Parts(input(&text, &result.images))
                };
                list.push(Kind::Result, &Item::FunctionCallOutput { call_id: &id, output });
            }
        }
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), StreamError> {
        let (index, item, delta) = (&event["output_index"], &event["item"], &event["delta"]);
        match text(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => draft.add_text(text(delta)),
            "response.reasoning_text.delta" | "response.reasoning_summary_text.delta" => {
                draft.add_reasoning(text(delta))
            }
            "response.reasoning_summary_part.added" if !draft.reasoning().is_empty() => draft.add_reasoning("\n\n"),
            "response.output_item.added" if item["type"] == "message" => begin_message(item, draft),
            "response.output_item.added" => draft.calls.0.extend(call(index, item)),
            "response.function_call_arguments.delta" => {
                draft.calls.add(Fragment::new(index, &Value::Null, &Value::Null, delta));
            }
            "response.output_item.done" if item["type"] == "message" => {
                let start = draft.last_opaque().filter(|last| last["type"] == "message" && last["phase"].is_null());
                start.into_iter().for_each(|start| start["phase"] = item["phase"].clone());
            }
            "response.output_item.done" => {
                draft.whole_calls.0.extend(call(index, item));
                reasoning(item).into_iter().for_each(|item| draft.add_opaque(item));
            }
            "response.completed" => end(&event["response"], event["response"]["status"] != "incomplete", draft),
            "response.incomplete" => end(&event["response"], false, draft),
            "response.failed" => return Err(StreamError::Reported(event["response"]["error"].clone())),
            "error" => return Err(StreamError::Reported(event.clone())),
            _ => {}
        }
        Ok(())
    }
}

fn call(index: &Value, item: &Value) -> Option<Fragment> {
    (item["type"] == "function_call").then(|| Fragment::new(index, &item["call_id"], &item["name"], &item["arguments"]))
}

/// Notes where a message begins in the turn's text, so that it is sent back as a separate message, with its `phase`.
fn begin_message(item: &Value, draft: &mut Draft) {
    let is_first = draft.text().is_empty();
    draft.add_opaque(json!({ "type": "message", "id": item["id"], "phase": item["phase"] }));
    draft.add_text(if is_first { "" } else { BETWEEN_MESSAGES });
}

fn reasoning(item: &Value) -> Option<Value> {
    let content = text(&item["encrypted_content"]);
    (item["type"] == "reasoning" && !content.is_empty()).then(|| {
        let mut kept = without_blanks(json!({ "type": "reasoning", "id": item["id"], "encrypted_content": content }));
        kept["summary"] = json!(list(&item["summary"]));
        kept
    })
}

fn end(response: &Value, complete: bool, draft: &mut Draft) {
    // The last event repeats the output, and some servers send parts of it only here.
    let output = list(&response["output"]);
    if draft.whole_calls.0.is_empty() {
        draft.whole_calls.0.extend(output.iter().filter_map(|item| call(&Value::Null, item)));
    }
    if !draft.opaque.iter().any(|(_, field)| field["type"] == "reasoning") {
        draft.opaque.splice(..0, output.iter().filter_map(reasoning).map(|item| (Default::default(), item)));
    }
    if !draft.has_had_text {
        for message in output.iter().filter(|item| item["type"] == "message") {
            begin_message(message, draft);
            let parts = list(&message["content"]).iter().filter(|part| part["type"] == "output_text");
            parts.for_each(|part| draft.add_text(text(&part["text"])));
        }
    }
    let usage = &response["usage"];
    draft.usage = usage.is_object().then(|| Usage {
        input_tokens: count(&usage["input_tokens"]),
        cached_tokens: count(&usage["input_tokens_details"]["cached_tokens"]),
        output_tokens: count(&usage["output_tokens"]),
        estimated: false,
    });
    draft.stop = Some(match text(&response["incomplete_details"]["reason"]) {
        _ if complete => StopReason::Finished,
        word @ "content_filter" => draft.filtered(&[word]),
        _ => StopReason::TokenLimit,
    });
    draft.end();
}
