//! Enforces `max_iterations` when a start extension fails the iteration, possibly before the limit was checked.

use hookpoint::Call;
use hookpoint_agent::{Agent, Error, settings};

use crate::prompts::stop_at_limit;

#[hookpoint::extension]
fn keep_limit(this: &mut Agent, error: Option<&Error>, call: &Call) {
    let limit = settings().max_iterations.get();
    match error {
        Some(error @ Error::LoopLimit(_)) => this.forbid_further_iterations(error.clone()),
        // Keep the extension's own error, but forbid further iterations in case another extension clears it.
        Some(_) if call.skipped() && this.iteration() > limit => drop(stop_at_limit(this, "max_iterations", limit)),
        _ => {}
    }
}
