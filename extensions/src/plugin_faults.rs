//! Keeping text from a model while a plugin has a load fault.
//! That plugin may have guarded messages or redacted output, and we can't know what it would have held back.

use hookpoint::Plugins;
use hookpoint_agent::Error;

pub fn refuse_to_send(plugins: Option<&Plugins>) -> Result<(), Error> {
    let faults = plugins.map(Plugins::load_faults).unwrap_or_default();
    faults.first().map_or(Ok(()), |fault| {
        Err(Error::Config(format!(
            "nothing is sent to a model until this is dealt with, as /plugins lets you: {fault}"
        )))
    })
}
