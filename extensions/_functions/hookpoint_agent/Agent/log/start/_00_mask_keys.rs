//! Keeps API keys out of the log.

use hookpoint_agent::{Agent, Event, Secrets};
use serde_json::Value;

#[hookpoint::extension]
fn mask_keys(this: &Agent, event: &mut Event) {
    let secrets = this.tool_context().secrets();
    match event {
        Event::Text { delta: text, .. } | Event::Reasoning { delta: text, .. } | Event::Item { text, .. } => {
            secrets.mask(text)
        }
        Event::ToolCall { arguments, .. } => mask_json(secrets, arguments),
        _ => {}
    }
}

fn mask_json(secrets: &Secrets, value: &mut Value) {
    match value {
        Value::String(text) => secrets.mask(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_json(secrets, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_json(secrets, field)),
        _ => {}
    }
}
