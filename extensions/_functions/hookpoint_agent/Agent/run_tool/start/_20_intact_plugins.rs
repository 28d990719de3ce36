//! Refuses every tool call while a plugin has a load fault.
//! One of that plugin's guards may be missing, and we can't know which calls it would refuse.
//! An extension that breaks on a call does not count: if it is a guard, it refuses that call itself.

use hookpoint::Plugins;
use hookpoint_agent::{Agent, Error};

#[hookpoint::extension(guard)]
fn intact_plugins(this: &Agent) -> Result<(), Error> {
    let faults = this.plugins().map(Plugins::load_faults).unwrap_or_default();
    faults.first().map_or(Ok(()), |fault| {
        Err(Error::Refused(format!("no tool runs until the user has dealt with this, as /plugins lets them: {fault}")))
    })
}
