//! Refuses a message while a plugin has a load fault.
//! If the message were saved, it would be sent once the plugin is mended, and the plugin's guard would never see it.

use hookpoint_agent::{AgentLink, Error};

#[hookpoint::extension(guard)]
fn intact_plugins() -> Result<(), Error> {
    crate::plugin_faults::refuse_to_send(AgentLink::current().ok().and_then(|link| link.plugins()).as_deref())
}
