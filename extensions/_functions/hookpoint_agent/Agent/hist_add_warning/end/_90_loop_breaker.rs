//! Stops a run after too many iterations in a row with a warning.

use hookpoint_agent::{Agent, Error, settings};

use crate::prompts::stop_at_limit;

/// The latest series of consecutive iterations that had a warning.
#[derive(Default)]
struct Streak {
    length: u64,
    last_iteration: u64,
}

#[hookpoint::extension]
fn loop_breaker(this: &mut Agent, result: &Result<(), Error>) -> Result<(), Error> {
    let iteration = this.iteration();
    let streak = this.monologue_state_mut::<Streak>();
    match iteration - streak.last_iteration {
        0 if streak.length > 0 => {}
        1 => streak.length += 1,
        _ => streak.length = 1,
    }
    streak.last_iteration = iteration;

    let limit = settings().max_consecutive_unusable_responses.get().into();
    if streak.length < limit {
        return Ok(());
    }
    let error = stop_at_limit(this, "max_consecutive_unusable_responses", limit);
    if result.is_ok() { Err(error) } else { Ok(()) }
}
