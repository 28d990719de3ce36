//! Refuses every request to a model while a plugin has a load fault, those for summaries and sub-agents included.

use hookpoint_agent::{Agent, Error};

#[hookpoint::extension(guard)]
fn intact_plugins(this: &Agent) -> Result<(), Error> {
    crate::plugin_faults::refuse_to_send(this.plugins())
}
