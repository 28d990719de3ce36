//! Gives the model each file or folder that the user names after an `@` while the agent works.

use hookpoint_agent::{Agent, Error};

#[hookpoint::extension]
async fn mentions(this: &mut Agent, message: &str) -> Result<(), Error> {
    crate::mentions::attach(this, message).await
}
