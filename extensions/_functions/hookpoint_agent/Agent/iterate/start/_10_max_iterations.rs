//! Stops a run that never reaches an answer, since every iteration costs tokens.

use hookpoint_agent::Error;

const MAX_ITERATIONS: u64 = 200;

#[hookpoint::extension]
fn max_iterations(iteration: u64) -> Result<(), Error> {
    if iteration > MAX_ITERATIONS {
        let notice = format!("stopped after {MAX_ITERATIONS} iterations without an answer");
        return Err(Error::LoopLimit(notice));
    }
    Ok(())
}
