//! Gives the model each file or folder that the user names after an `@`.

use hookpoint_agent::{Agent, Error};

#[hookpoint::extension]
async fn mentions(this: &mut Agent, message: &str) -> Result<(), Error> {
    // A sub-agent's message comes from a model.
    if this.depth() == 0 { crate::mentions::attach(this, message).await } else { Ok(()) }
}
