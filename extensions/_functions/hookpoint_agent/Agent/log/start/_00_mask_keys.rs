//! Keeps API keys out of the log.

use hookpoint_agent::{Agent, Event};

#[hookpoint::extension]
fn mask_keys(this: &Agent, event: &mut Event) {
    let secrets = this.tool_context().secrets();
    match event {
        Event::Text { delta: text, .. } | Event::Reasoning { delta: text, .. } | Event::Item { text, .. } => {
            secrets.mask(text)
        }
        Event::ToolCall { arguments, .. } => secrets.mask_json(arguments),
        _ => {}
    }
}
