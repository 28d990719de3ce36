//! Stops a run that never reaches an answer, since every iteration costs tokens.

use hookpoint_agent::{Agent, Error, settings};

use crate::prompts::stop_at_limit;

#[hookpoint::extension]
fn max_iterations(this: &mut Agent, iteration: u64) -> Result<(), Error> {
    let limit = settings().max_iterations.get();
    // An earlier extension can change the argument, but not the agent's own count.
    if iteration.max(this.iteration()) > limit { Err(stop_at_limit(this, "max_iterations", limit)) } else { Ok(()) }
}
