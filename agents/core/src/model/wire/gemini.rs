//! Gemini's `streamGenerateContent`.

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::Fragment;
use super::history::{CallId, Entry, Ids, entries};
use super::{Draft, Request, StreamError, Wire, count, list, options, text, write_body};
use crate::model::families::gemini_thinks;
use crate::types::{StopReason, Usage};

/// Google's documented stand-in for the signature of a call that Gemini did not make.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub(in crate::model) struct Gemini;

#[derive(Serialize)]
struct Content<'a> {
    role: &'static str,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(flatten)]
    data: Data<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought_signature: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Data<'a> {
    Text(&'a str),
    FunctionCall { id: CallId<'a>, name: &'a str, args: &'a Value },
    FunctionResponse { id: CallId<'a>, name: &'a str, response: Outcome<'a> },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Outcome<'a> {
    Output(&'a str),
    Error(&'a str),
}

fn contents<'a>(&Request { model, prompt, origin, .. }: &Request<'a>) -> Vec<Content<'a>> {
    let mut contents: Vec<Content<'a>> = Vec::new();
    let mut push = |role, data, thought_signature| {
        // The results of one turn's calls go together, and with nothing else.
        let is_result = |data: &Data<'_>| matches!(data, Data::FunctionResponse { .. });
        let part = Part { data, thought_signature };
        match contents.last_mut() {
            Some(last) if last.role == role && is_result(&last.parts[0].data) == is_result(&part.data) => {
                last.parts.push(part);
            }
            _ => contents.push(Content { role, parts: vec![part] }),
        }
    };
    let stand_in = gemini_thinks(model).then_some(UNSIGNED);
    for entry in entries(&prompt.messages, Ids::Plain) {
        match entry {
            Entry::User(text) => push("user", Data::Text(text), None),
            Entry::Assistant { turn, text, calls } => {
                let signature = |call| origin.open(turn, call).last().and_then(Value::as_str);
                if text.is_some() || signature(None).is_some() {
                    push("model", Data::Text(text.unwrap_or_default()), signature(None));
                }
                for (position, (id, call)) in calls.into_iter().enumerate() {
                    // Only the first of a turn's calls has to be signed.
                    let signature = signature(Some(&call.id)).or(stand_in.filter(|_| position == 0));
                    push("model", Data::FunctionCall { id, name: &call.name, args: &call.arguments }, signature);
                }
            }
            Entry::Result(id, result) => {
                let response =
                    if result.is_error { Outcome::Error(&result.text) } else { Outcome::Output(&result.text) };
                push("user", Data::FunctionResponse { id, name: &result.name, response }, None);
            }
        }
    }
    contents
}

impl Wire for Gemini {
    fn path(&self, model: &str) -> Vec<String> {
        vec!["models".into(), format!("{}:streamGenerateContent", model.trim_start_matches("models/"))]
    }

    fn query(&self) -> Option<&'static str> {
        Some("alt=sse")
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        Vec::from_iter(key.map(|key| ("x-goog-api-key", key.to_owned())))
    }

    fn body(&self, request: &Request<'_>) -> Vec<u8> {
        let Request { model, prompt, .. } = request;
        // `parameters` takes only a part of JSON Schema.
        let tools = Vec::from_iter(prompt.tools.iter().map(
            |tool| json!({ "name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters }),
        ));
        let fields = json!({
            "tools": (!tools.is_empty()).then(|| json!([{ "functionDeclarations": tools }])),
            "systemInstruction": (!prompt.system.is_empty()).then(|| json!({ "parts": [{ "text": prompt.system }] })),
        });
        write_body(fields, options::gemini(model, request.options), "contents", &contents(request))
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), StreamError> {
        if let Some(reason) = event["promptFeedback"]["blockReason"].as_str() {
            return Err(StreamError::Unusable(format!("the provider blocked the prompt ({reason})")));
        }
        let (candidate, usage) = (&event["candidates"][0], &event["usageMetadata"]);
        for part in list(&candidate["content"]["parts"]) {
            let opaque = part.get("thoughtSignature").filter(|signature| signature.is_string()).cloned();
            match &part["functionCall"] {
                Value::Null => draft.opaque.extend(opaque),
                call => {
                    let whole = Fragment::new(&Value::Null, &call["id"], &call["name"], &call["args"]);
                    draft.calls.0.push(Fragment { opaque, ..whole });
                }
            }
            if part["thought"] == true {
                draft.add_reasoning(text(&part["text"]));
            } else {
                draft.add_text(text(&part["text"]));
            }
        }
        if usage["promptTokenCount"].is_u64() {
            draft.usage = Some(Usage {
                input_tokens: count(&usage["promptTokenCount"]),
                cached_tokens: count(&usage["cachedContentTokenCount"]),
                output_tokens: count(&usage["candidatesTokenCount"])
                    .saturating_add(count(&usage["thoughtsTokenCount"])),
            });
        }
        draft.stop = Some(match text(&candidate["finishReason"]) {
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(()),
            "STOP" => StopReason::Finished,
            "MAX_TOKENS" => StopReason::TokenLimit,
            word @ ("MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL") => {
                let arguments = text(&candidate["finishMessage"]).to_owned();
                draft.calls.0.push(Fragment { arguments, ..Fragment::default() });
                StopReason::Other(word.to_owned())
            }
            // Each of the others, such as `SAFETY` and `RECITATION`, cuts the turn short.
            _ => StopReason::Filtered,
        });
        Ok(())
    }
}
