//! Tells the model where it runs. It comes late because it differs from folder to folder.

use std::env::consts::OS;

use hookpoint_agent::{Agent, Error};

#[hookpoint::extension]
fn environment(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    let folder = this.working_dir().to_string_lossy();
    sections.push(crate::prompt!(this, "environment.md", os = OS, working_dir = folder)?);
    Ok(())
}
