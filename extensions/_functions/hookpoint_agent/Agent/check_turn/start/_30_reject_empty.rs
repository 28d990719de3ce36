//! Rejects a turn that neither says nor does anything.

use hookpoint_agent::{Turn, Warning, WarningKind};

#[hookpoint::extension]
fn reject_empty(turn: &Turn, warnings: &mut Vec<Warning>) {
    if turn.text.trim().is_empty() && turn.calls.is_empty() && turn.malformed_calls.is_empty() {
        warnings.push(match turn.reasoning.trim() {
            "" => Warning::new(WarningKind::Empty, "the response is empty"),
            _ => Warning::new(WarningKind::ReasoningOnly, "the response has reasoning and nothing else"),
        });
    }
}
