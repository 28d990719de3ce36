//! Gives each kind of warning its text from `prompts/`, unless the warning already has custom text.

use hookpoint_agent::{Agent, Error, Warning, WarningKind};
use serde_json::json;

use crate::prompts;

#[hookpoint::extension]
fn wording(this: &Agent, warning: &mut Warning) -> Result<(), Error> {
    if !warning.text.trim().is_empty() && warning.text != Warning::new(warning.kind, "").text {
        return Ok(());
    }
    let template = match warning.kind {
        WarningKind::Empty => prompts::WARNING_EMPTY,
        WarningKind::ReasoningOnly => prompts::WARNING_REASONING_ONLY,
        WarningKind::CutOff => prompts::WARNING_CUT_OFF,
        WarningKind::LeakedCall => prompts::WARNING_LEAKED_CALL,
        WarningKind::MalformedCall => prompts::WARNING_MALFORMED_CALL,
        WarningKind::RepeatedCalls => prompts::WARNING_REPEATED_CALLS,
        _ => return Ok(()),
    };
    warning.text = template.render(this, &json!({}))?;
    Ok(())
}
