//! Turns the provider's refusal into an error. Sending the same history again would only be refused and billed again.

use hookpoint_agent::{Error, ModelError, StopReason, Turn};

#[hookpoint::extension]
fn stop_at_refusal(result: &mut Result<Turn, Error>) {
    if let Ok(Turn { stop: StopReason::Filtered, stop_detail, .. }) = result {
        let reason = stop_detail.take().unwrap_or_else(|| "it gave no reason".to_owned());
        *result = Err(ModelError::Refused { reason: reason.trim_end_matches('.').to_owned() }.into());
    }
}
