//! Treats a call with very deeply nested arguments as malformed. A session that stored the call could not be read back.

use hookpoint_agent::{MalformedCall, Turn};
use serde_json::Value;

/// serde_json reads 127 levels, and a message, an export or a plugin's request adds some of its own.
const DEEPEST: usize = 100;

#[hookpoint::extension]
fn reject_deep_calls(turn: &mut Turn) {
    let too_deep = turn.calls.extract_if(.., |call| is_deeper(&call.arguments, DEEPEST));
    turn.malformed_calls.extend(too_deep.map(|call| MalformedCall::new(call.name, call.arguments.to_string())));
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|field| is_deeper(field, levels - 1)),
        _ => false,
    }
}
