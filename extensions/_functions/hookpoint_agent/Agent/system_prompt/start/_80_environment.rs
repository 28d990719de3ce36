//! Tells the model where it runs. It comes late because it differs from folder to folder.

use std::env::consts::OS;

use hookpoint_agent::{Agent, Error};
use serde_json::json;

#[hookpoint::extension]
fn environment(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    let folder = this.working_dir().to_string_lossy();
    sections.push(crate::prompts::ENVIRONMENT.render(this, &json!({ "os": OS, "working_dir": folder }))?);
    Ok(())
}
