//! Tells the model who it is.

use hookpoint_agent::{Agent, Error};
use serde_json::json;

#[hookpoint::extension]
fn role(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    sections.push(crate::prompts::ROLE.render(this, &json!({}))?);
    Ok(())
}
