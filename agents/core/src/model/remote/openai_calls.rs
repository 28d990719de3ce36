//! Puts tool calls together from the raw frames of an OpenAI chat stream.
//!
//! genai goes by `index` alone, which compatible servers omit or repeat, so it loses calls.

use serde_json::{Value, json};
use uuid::Uuid;

use crate::{MalformedCall, StopReason, ToolCall, Turn};

/// Part of a call, or the sum of its parts so far. A missing string is empty.
pub(super) struct Fragment {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

/// The fragments in one frame. It falls to genai to report a frame that is not JSON.
pub(super) fn fragments(frame: &str) -> Vec<Fragment> {
    // Most frames are text, and need not be parsed twice.
    if !frame.contains("tool_calls") {
        return Vec::new();
    }
    let frame: Value = serde_json::from_str(frame).unwrap_or_default();
    let calls = frame["choices"][0]["delta"]["tool_calls"].as_array();
    calls.into_iter().flatten().map(Fragment::from).collect()
}

impl From<&Value> for Fragment {
    fn from(call: &Value) -> Self {
        let text = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            // Some servers send arguments as an object rather than as its text.
            other => other.to_string(),
        };
        Self {
            index: call["index"].as_u64(),
            id: text(&call["id"]),
            name: text(&call["function"]["name"]),
            arguments: text(&call["function"]["arguments"]),
        }
    }
}

impl Fragment {
    /// Whether `self` is more of `call`, rather than part of another.
    fn continues(&self, call: &Self) -> bool {
        let indices_agree = self.index.zip(call.index).is_none_or(|(a, b)| a == b);
        let ids_agree = self.id.is_empty() || self.id == call.id;
        // Where ids are missing or repeated as well, a name tells that the next call has begun.
        let begins_another = !self.name.is_empty()
            && !call.name.is_empty()
            && (self.name != call.name || self.restarts_arguments_of(call));
        indices_agree && ids_agree && !begins_another
    }

    fn restarts_arguments_of(&self, call: &Self) -> bool {
        self.arguments.starts_with('{') && serde_json::from_str::<Value>(&call.arguments).is_ok()
    }
}

pub(super) struct CallAssembler {
    calls: Vec<Fragment>,
}

impl FromIterator<Fragment> for CallAssembler {
    fn from_iter<I: IntoIterator<Item = Fragment>>(fragments: I) -> Self {
        let mut calls: Vec<Fragment> = Vec::new();
        for fragment in fragments {
            match calls.iter_mut().rfind(|call| fragment.continues(call)) {
                Some(call) => {
                    call.arguments.push_str(&fragment.arguments);
                    if call.name.is_empty() {
                        call.name = fragment.name;
                    }
                }
                None => calls.push(fragment),
            }
        }
        Self { calls }
    }
}

impl CallAssembler {
    /// Gives every whole call an id of its own. Arguments are never repaired.
    pub fn add_to(self, turn: &mut Turn) {
        for Fragment { mut id, name, arguments, .. } in self.calls {
            let parsed = match arguments.trim() {
                // In a turn that was cut off, the arguments may have been about to start.
                "" => (turn.stop != StopReason::TokenLimit).then(|| json!({})),
                text => serde_json::from_str(text).ok().filter(Value::is_object),
            };
            match parsed {
                Some(arguments) if !name.is_empty() => {
                    if id.is_empty() || turn.calls.iter().any(|call| call.id == id) {
                        id = format!("call_{}", Uuid::new_v4().simple());
                    }
                    turn.calls.push(ToolCall { id, name, arguments });
                }
                _ => turn.malformed_calls.push(MalformedCall { name, raw_arguments: arguments }),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each part is an index, an id, a name and arguments.
    fn assemble(parts: &[(Option<u64>, &str, &str, &str)]) -> Turn {
        let frames = parts.iter().map(|(index, id, name, arguments)| {
            let function = json!({ "name": name, "arguments": arguments });
            let call = json!({ "index": index, "id": id, "function": function });
            json!({ "choices": [{ "delta": { "tool_calls": [call] } }] }).to_string()
        });
        let mut turn = Turn::default();
        CallAssembler::from_iter(frames.flat_map(|frame| fragments(&frame))).add_to(&mut turn);
        turn
    }

    #[track_caller]
    fn assert_two_calls(parts: &[(Option<u64>, &str, &str, &str)]) {
        let turn = assemble(parts);
        let arguments = Vec::from_iter(turn.calls.iter().map(|call| call.arguments.clone()));
        assert_eq!(arguments, [json!({ "n": 1 }), json!({ "n": 2 })]);
        assert_ne!(turn.calls[0].id, turn.calls[1].id);
        assert_eq!(turn.malformed_calls, []);
    }

    #[test]
    fn interleaved_fragments_follow_their_index() {
        assert_two_calls(&[
            (Some(0), "a", "f", r#"{"n":"#),
            (Some(1), "b", "f", r#"{"n":"#),
            (Some(0), "", "", "1}"),
            (Some(1), "", "", "2}"),
        ]);
    }

    #[test]
    fn ids_separate_calls_whose_index_is_missing_or_repeated() {
        for index in [None, Some(0)] {
            assert_two_calls(&[
                (index, "a", "f", r#"{"n":"#),
                (index, "b", "f", r#"{"n":"#),
                (index, "", "", "2}"),
                (index, "a", "f", "1}"),
            ]);
        }
    }

    #[test]
    fn calls_stay_apart_when_ids_are_missing_or_repeated_too() {
        for id in ["", "same"] {
            assert_two_calls(&[(None, id, "f", r#"{"n":1}"#), (None, id, "f", r#"{"n":2}"#)]);
        }
    }

    #[test]
    fn no_arguments_are_an_empty_object() {
        assert_eq!(assemble(&[(Some(0), "a", "f", "")]).calls[0].arguments, json!({}));
    }

    #[test]
    fn anything_but_a_named_call_with_an_object_is_malformed() {
        for (name, arguments) in [("f", r#"{"n":"#), ("f", "[1]"), ("", "{}")] {
            let turn = assemble(&[(Some(0), "a", name, arguments)]);
            assert_eq!(turn.calls, []);
            assert_eq!(turn.malformed_calls[0].raw_arguments, arguments);
        }
    }
}
