//! Tells the model who it is: what the agent's file says, or else the general role.

use hookpoint_agent::{Agent, Error};
use serde_json::json;

#[hookpoint::extension]
fn role(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    sections.push(match this.spec().system_prompt.trim() {
        "" => crate::prompts::ROLE.render(this, &json!({}))?,
        own => own.to_owned(),
    });
    Ok(())
}
