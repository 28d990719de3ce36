//! Gemini's `streamGenerateContent`.

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::Fragment;
use super::history::Entry;
use super::list::{Kind, List};
use super::{Draft, Request, StreamError, Wire, count, list, options, text};
use crate::model::families::{gemini_thinks, version};
use crate::types::{Image, StopReason, Usage};

/// Google's documented stand-in for the signature of a call that Gemini did not make.
const UNSIGNED: &str = "skip_thought_signature_validator";

/// The endings of the finish reasons that a content filter gives.
const FILTERS: &[&str] = &["SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

pub(in crate::model) struct Gemini;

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
    FunctionCall {
        id: &'a str,
        name: &'a str,
        args: &'a Value,
    },
    FunctionResponse {
        id: &'a str,
        name: &'a str,
        response: Outcome<'a>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        parts: Vec<Data<'a>>,
    },
    #[serde(rename = "inlineData", rename_all = "camelCase")]
    Image {
        mime_type: &'a str,
        data: &'a str,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Outcome<'a> {
    Output(&'a str),
    Error(&'a str),
}

fn inline(images: &[Image]) -> impl Iterator<Item = Data<'_>> {
    images.iter().map(|image| Data::Image { mime_type: &image.media_type, data: &image.data })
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

    fn fields(&self, &Request { prompt, .. }: &Request<'_>) -> Value {
        // Use `parametersJsonSchema`, since `parameters` accepts only a subset of JSON Schema.
        let tools = Vec::from_iter(prompt.tools.iter().map(
            |tool| json!({ "name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters }),
        ));
        json!({
            "tools": (!tools.is_empty()).then(|| json!([{ "functionDeclarations": tools }])),
            "systemInstruction": (!prompt.system.is_empty()).then(|| json!({ "parts": [{ "text": prompt.system }] })),
        })
    }

    fn options(&self, request: &Request<'_>) -> Value {
        options::gemini(request.model, request.options)
    }

    fn list_name(&self) -> &'static str {
        "contents"
    }

    fn has_images_in_results(&self, model: &str) -> bool {
        version(model, "gemini-") >= Some((3, 0))
    }

    fn write(&self, model: &str, entry: Entry<'_>, list: &mut List) {
        // The results of one turn's calls must share a message, which holds nothing else.
        let mut push = |kind, data: Data<'_>, thought_signature: Option<&str>| {
            let role = if kind == Kind::Assistant { "model" } else { "user" };
            list.push_part(kind, &json!({ "role": role, "parts": [] }), &Part { data, thought_signature });
        };
        match entry {
            Entry::User(text, images) => {
                [Data::Text(text)].into_iter().chain(inline(images)).for_each(|data| push(Kind::User, data, None))
            }
            Entry::Assistant(said) => {
                let signature = |call| said.opaque(call).last().and_then(Value::as_str);
                if said.text().is_some() || signature(None).is_some() {
                    push(Kind::Assistant, Data::Text(said.text().unwrap_or_default()), signature(None));
                }
                for (position, (id, call)) in said.calls.iter().enumerate() {
                    // Only the first of a turn's calls has to be signed.
                    let stand_in = (position == 0 && gemini_thinks(model)).then_some(UNSIGNED);
                    let data = Data::FunctionCall { id, name: &call.name, args: &call.arguments };
                    push(Kind::Assistant, data, signature(Some(&call.id)).or(stand_in));
                }
            }
            Entry::Result(id, result) => {
                let response =
                    if result.is_error { Outcome::Error(&result.text) } else { Outcome::Output(&result.text) };
                let parts = inline(&result.images).filter(|_| self.has_images_in_results(model)).collect();
                push(Kind::Result, Data::FunctionResponse { id: &id, name: &result.name, response, parts }, None);
            }
        }
    }

    fn read(&self, event: &Value, draft: &mut Draft) -> Result<(), StreamError> {
        let feedback = &event["promptFeedback"];
        if let Some(reason) = feedback["blockReason"].as_str() {
            draft.stop =
                Some(draft.filtered(&["it blocked the prompt", reason, text(&feedback["blockReasonMessage"])]));
            return Ok(());
        }
        let (candidate, usage) = (&event["candidates"][0], &event["usageMetadata"]);
        for part in list(&candidate["content"]["parts"]) {
            let opaque = part.get("thoughtSignature").filter(|signature| signature.is_string()).cloned();
            match &part["functionCall"] {
                Value::Null => opaque.into_iter().for_each(|signature| draft.add_opaque(signature)),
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
                estimated: false,
            });
        }
        draft.stop = Some(match text(&candidate["finishReason"]) {
            "" | "FINISH_REASON_UNSPECIFIED" => return Ok(()),
            "STOP" => StopReason::Finished,
            "MAX_TOKENS" | "CONTINUATION" => StopReason::TokenLimit,
            word @ ("MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL") => {
                let arguments = text(&candidate["finishMessage"]).to_owned();
                draft.calls.0.push(Fragment { arguments, ..Fragment::default() });
                StopReason::Other(word.to_owned())
            }
            word if FILTERS.iter().any(|filter| word.ends_with(filter)) => {
                draft.filtered(&[word, text(&candidate["finishMessage"])])
            }
            word @ "MISSING_THOUGHT_SIGNATURE" => return Err(StreamError::Reported(json!({ "code": word }))),
            // Each of the others, such as `MALFORMED_RESPONSE` and `OTHER`, cuts the turn short.
            word => return Err(StreamError::stopped(word)),
        });
        Ok(())
    }
}
