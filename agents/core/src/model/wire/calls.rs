//! Puts tool calls together from the pieces in which they are streamed.
//!
//! The formats give each call an index, but servers omit or repeat it, so ids and names are compared too.

use serde_json::{Value, json};
use uuid::Uuid;

use super::origin::{Place, Seal};
use crate::types::{MalformedCall, StopReason, ToolCall, Turn};

/// A piece of a call, or all of its pieces so far, joined. A missing string is empty.
#[derive(Default)]
pub(super) struct Fragment {
    pub index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// An opaque field that must be sent back to the provider with this call.
    pub opaque: Option<Value>,
    /// Whether the call's id and name arrived again after its arguments were complete. Any further arguments then
    /// belong to another call.
    pub is_announced_again: bool,
}

impl Fragment {
    pub fn new(index: &Value, id: &Value, name: &Value, arguments: &Value) -> Self {
        let text = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            // Some servers send arguments as an object rather than as its text.
            other => other.to_string(),
        };
        Self { index: index.as_u64(), id: text(id), name: text(name), arguments: text(arguments), ..Self::default() }
    }

    /// Whether `self` continues `call`, rather than belonging to another call.
    fn continues(&self, call: &Self) -> bool {
        let indices_agree = self.index.zip(call.index).is_none_or(|(a, b)| a == b);
        let ids_agree = self.id.is_empty() || self.id == call.id;
        // Where ids are missing or repeated as well, a name shows that the next call has begun.
        let begins_another = !self.name.is_empty()
            && !call.name.is_empty()
            && (self.name != call.name || self.restarts_arguments_of(call));
        indices_agree && ids_agree && !begins_another
    }

    /// Whether `self` continues `call` although its id differs. Some servers make a new id for each fragment.
    fn is_relabelled(&self, call: &Self) -> bool {
        let may_begin_a_call = self.arguments.is_empty() || self.arguments.trim_start().starts_with('{');
        match (self.id.is_empty(), self.name.is_empty()) {
            (true, _) => false,
            (_, true) => !may_begin_a_call || self.arguments.is_empty() || !call.has_whole_arguments(),
            (_, false) => self.name == call.name && !may_begin_a_call,
        }
    }

    fn restarts_arguments_of(&self, call: &Self) -> bool {
        // Arguments that begin in the next fragment leave this one empty. Under a known id, though,
        // an empty fragment is more likely the last of the same call.
        let restarts = self.arguments.starts_with('{') || (self.arguments.is_empty() && self.id.is_empty());
        restarts && call.has_whole_arguments()
    }

    fn has_whole_arguments(&self) -> bool {
        serde_json::from_str::<Value>(&self.arguments).is_ok()
    }
}

/// The calls of one turn.
#[derive(Default)]
pub(super) struct Calls(pub Vec<Fragment>);

impl Calls {
    pub fn add(&mut self, mut fragment: Fragment) {
        if !self.0.iter().any(|call| call.id == fragment.id)
            && self.0.iter().rfind(|call| call.index == fragment.index).is_some_and(|call| fragment.is_relabelled(call))
        {
            (fragment.id, fragment.name) = Default::default();
        }
        match self.0.iter_mut().rfind(|call| fragment.continues(call)) {
            Some(call) if call.is_announced_again && !fragment.arguments.trim().is_empty() => {
                let next = Fragment { index: call.index, id: call.id.clone(), name: call.name.clone(), ..fragment };
                self.0.push(next);
            }
            Some(call) => {
                call.is_announced_again |=
                    !fragment.name.is_empty() && fragment.arguments.is_empty() && call.has_whole_arguments();
                call.arguments.push_str(&fragment.arguments);
                call.opaque = call.opaque.take().or(fragment.opaque);
                if call.name.is_empty() {
                    call.name = fragment.name;
                }
            }
            None => self.0.push(fragment),
        }
    }

    /// Gives every whole call an id of its own. Arguments are never repaired.
    ///
    /// A call with the id, name and arguments of an earlier one is that call, sent again, and is left out.
    pub fn move_to(self, turn: &mut Turn, seal: &Seal<'_>) {
        // In a turn that was cut off, missing arguments may have been about to start.
        let cut_off = matches!(turn.stop, StopReason::TokenLimit | StopReason::Filtered);
        let mut sent = Vec::new();
        for Fragment { mut id, name, arguments, opaque, .. } in self.0 {
            let parsed = match arguments.trim() {
                "" | "null" => (!cut_off).then(|| json!({})),
                text => serde_json::from_str(text).ok().filter(Value::is_object),
            };
            match parsed {
                Some(arguments) if !name.is_empty() => {
                    let as_sent = ToolCall::new(&id, &name, arguments.clone());
                    if !id.is_empty() && sent.contains(&as_sent) {
                        continue;
                    }
                    sent.push(as_sent);
                    if id.is_empty() || turn.calls.iter().any(|call| call.id == id) {
                        id = format!("call_{}", Uuid::new_v4().simple());
                    }
                    turn.opaque.extend(opaque.map(|value| seal.close(Some(&id), Place::default(), value)));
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
    use crate::model::wire::Origin;

    /// Each part is an index, an id, a name and arguments.
    fn assemble(parts: &[(Option<u64>, &str, &str, &str)]) -> Turn {
        let (mut calls, mut turn) = (Calls::default(), Turn::default());
        for (index, id, name, arguments) in parts {
            calls.add(Fragment::new(&json!(index), &json!(id), &json!(name), &json!(arguments)));
        }
        calls.move_to(&mut turn, &Seal { origin: &Origin::new("p", "m", "h"), prompt: String::new() });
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
    fn a_new_id_on_each_fragment_begins_no_call() {
        for (index, name) in [(Some(0), ""), (None, ""), (Some(0), "f")] {
            assert_two_calls(&[
                (index, "a", "f", ""),
                (index, "b", "", r#"{"n""#),
                (index, "c", name, ":1}"),
                (index, "d", "", ""),
                (index, "e", "f", r#"{"n":"#),
                (index, "g", name, "2}"),
            ]);
        }
    }

    #[test]
    fn a_name_alone_begins_the_next_call() {
        assert_two_calls(&[
            (None, "", "f", ""),
            (None, "", "", r#"{"n":1}"#),
            (None, "", "f", ""),
            (None, "", "", r#"{"n":2}"#),
        ]);
    }

    #[test]
    fn only_a_call_with_the_same_id_name_and_arguments_is_a_repeat() {
        for ((id, name, arguments), count) in [
            (("a", "f", r#"{ "m": 2, "n": 1 }"#), 1),
            (("b", "f", r#"{"n":1,"m":2}"#), 2),
            (("a", "g", r#"{"n":1,"m":2}"#), 2),
            (("a", "f", r#"{"n":1}"#), 2),
        ] {
            let again = [1, 2].map(|index| (Some(index), id, name, arguments));
            let turn = assemble(&[(Some(0), "a", "f", r#"{"n":1,"m":2}"#), again[0], again[1]]);
            assert_eq!(turn.calls.len(), count, "{id} {name} {arguments}");
        }
        assert_eq!(assemble(&[(Some(0), "", "f", "{}"), (Some(1), "", "f", "{}")]).calls.len(), 2);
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
