//! Tells the model how to treat its tools, if it has any.

use hookpoint_agent::{Agent, Error};
use serde_json::json;

#[hookpoint::extension]
fn tools(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    let names = Vec::from_iter(this.tools().specs().map(|spec| &spec.name));
    if !names.is_empty() {
        sections.push(crate::prompts::TOOLS.render(this, &json!({ "tools": names }))?);
    }
    Ok(())
}
