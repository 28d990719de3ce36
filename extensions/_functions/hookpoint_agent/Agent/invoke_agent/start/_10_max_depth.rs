//! Keeps agents from invoking each other without end.

use hookpoint_agent::{Agent, Error, settings};

#[hookpoint::extension(guard)]
fn max_depth(this: &Agent) -> Result<(), Error> {
    let limit = settings().max_agent_depth;
    if this.depth() < limit.into() {
        return Ok(());
    }
    Err(Error::Refused(format!("sub-agents may be {limit} deep (max_agent_depth), so do this work yourself")))
}
