//! Refuses every tool while a plugin has a fault: a guard of that plugin may be absent, and only it could judge.

use hookpoint::Plugins;
use hookpoint_agent::{Agent, Error};

#[hookpoint::extension(guard)]
fn intact_plugins(this: &Agent) -> Result<(), Error> {
    let faults = this.plugins().map(Plugins::faults).unwrap_or_default();
    faults.first().map_or(Ok(()), |fault| {
        Err(Error::Refused(format!("no tool runs until the user has dealt with this, as /plugins lets them: {fault}")))
    })
}
