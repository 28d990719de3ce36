//! Refuses to begin work while a plugin has a load fault, however the message came.

use hookpoint_agent::{Agent, Error};

#[hookpoint::extension]
fn intact_plugins(this: &Agent) -> Result<(), Error> {
    crate::plugin_faults::refuse_to_send(this.plugins())
}
