//! OpenAI's Responses, with nothing stored on the server.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::Fragment;
use super::history::{CallId, Entry, Ids, entries, result_text};
use super::{Draft, Request, StreamError, Wire, count, json_text, list, options, text, write_body};
use crate::types::{StopReason, Usage};

pub(in crate::model) struct Responses;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: [Content<'a>; 1],
    },
    FunctionCall {
        call_id: CallId<'a>,
        name: &'a str,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: CallId<'a>,
        output: Cow<'a, str>,
    },
    #[serde(untagged)]
    Reasoning(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    InputText { text: &'a str },
    OutputText { text: &'a str },
}

fn items<'a>(&Request { prompt, origin, .. }: &Request<'a>) -> Vec<Item<'a>> {
    let mut items = Vec::with_capacity(prompt.messages.len());
    for entry in entries(&prompt.messages, Ids::Plain) {
        match entry {
            Entry::User(text) => items.push(Item::Message { role: "user", content: [Content::InputText { text }] }),
            Entry::Assistant { turn, text, calls } => {
                items.extend(origin.open(turn, None).map(Item::Reasoning));
                items.extend(
                    text.map(|text| Item::Message { role: "assistant", content: [Content::OutputText { text }] }),
                );
                items.extend(calls.into_iter().map(|(call_id, call)| Item::FunctionCall {
                    call_id,
                    name: &call.name,
                    arguments: json_text(&call.arguments),
                }));
            }
            Entry::Result(call_id, result) => {
                items.push(Item::FunctionCallOutput { call_id, output: result_text(result) })
            }
        }
    }
    items
}

impl Wire for Responses {
    fn path(&self, _model: &str) -> Vec<String> {
        vec!["responses".into()]
    }

    fn body(&self, request: &Request<'_>) -> Vec<u8> {
        let Request { model, prompt, .. } = request;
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
        let fields = json!({
            "model": model,
            "stream": true,
            "store": false,
            "include": reasons.then_some(["reasoning.encrypted_content"]),
            "tools": Vec::from_iter(tools),
            "instructions": (!prompt.system.is_empty()).then_some(&prompt.system),
        });
        write_body(fields, options::responses(model, request.options), "input", &items(request))
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), StreamError> {
        let (index, item, delta) = (&event["output_index"], &event["item"], &event["delta"]);
        match text(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => draft.add_text(text(delta)),
            "response.reasoning_text.delta" | "response.reasoning_summary_text.delta" => {
                draft.add_reasoning(text(delta))
            }
            "response.output_item.added" => draft.calls.0.extend(call(index, item)),
            "response.function_call_arguments.delta" => {
                draft.calls.add(Fragment::new(index, &Value::Null, &Value::Null, delta));
            }
            "response.output_item.done" => {
                draft.whole_calls.0.extend(call(index, item));
                draft.opaque.extend(reasoning(item));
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

/// Without its id, which the server would look up among what it has not stored.
fn reasoning(item: &Value) -> Option<Value> {
    let content = text(&item["encrypted_content"]);
    (item["type"] == "reasoning" && !content.is_empty())
        .then(|| json!({ "type": "reasoning", "summary": list(&item["summary"]), "encrypted_content": content }))
}

fn end(response: &Value, complete: bool, draft: &mut Draft) {
    // The last event repeats the output, and some servers send parts of it only here.
    let output = list(&response["output"]);
    if draft.whole_calls.0.is_empty() {
        draft.whole_calls.0.extend(output.iter().filter_map(|item| call(&Value::Null, item)));
    }
    if draft.opaque.is_empty() {
        draft.opaque.extend(output.iter().filter_map(reasoning));
    }
    if !draft.has_text() {
        let parts = output.iter().flat_map(|item| list(&item["content"]));
        parts.filter(|part| part["type"] == "output_text").for_each(|part| draft.add_text(text(&part["text"])));
    }
    let usage = &response["usage"];
    draft.usage = usage.is_object().then(|| Usage {
        input_tokens: count(&usage["input_tokens"]),
        cached_tokens: count(&usage["input_tokens_details"]["cached_tokens"]),
        output_tokens: count(&usage["output_tokens"]),
    });
    draft.stop = Some(match text(&response["incomplete_details"]["reason"]) {
        _ if complete => StopReason::Finished,
        "content_filter" => StopReason::Filtered,
        _ => StopReason::TokenLimit,
    });
    draft.end();
}
