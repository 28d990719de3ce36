//! Stops a run that never reaches an answer, since every iteration costs tokens.

use hookpoint_agent::{Agent, Error, settings};

use crate::prompts::cost_notice;

#[hookpoint::extension]
fn max_iterations(this: &Agent, iteration: u64) -> Result<(), Error> {
    let limit = settings().max_iterations.get();
    if iteration > limit { Err(cost_notice(this, "max_iterations", limit)) } else { Ok(()) }
}
