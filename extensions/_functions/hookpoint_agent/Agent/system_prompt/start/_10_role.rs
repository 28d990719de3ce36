//! Tells the model who it is.

use hookpoint_agent::{Agent, Error};

#[hookpoint::extension]
fn role(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    sections.push(crate::prompt!(this, "role.md")?);
    Ok(())
}
