//! Tells the model, so that it does not spend turns on calls that are refused.

use hookpoint_agent::{Agent, Error};
use serde_json::json;

#[hookpoint::extension]
fn say_read_only(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    sections.push(crate::prompts::READ_ONLY.render(this, &json!({}))?);
    Ok(())
}
