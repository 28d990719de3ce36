//! Tells the model where and when it runs. This section comes late because it differs from folder to folder.

use std::env::consts::OS;

use hookpoint_agent::{Agent, Error};
use serde_json::json;

use crate::environment::{Environment, FIRST_KEY};

#[hookpoint::extension]
fn environment(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    let folder = this.working_dir().to_string_lossy();
    let Environment { date, branch } = this.session().state(FIRST_KEY)?.unwrap_or_else(|| Environment::now(this));
    let variables = json!({ "os": OS, "working_dir": folder, "date": date, "branch": branch });
    sections.push(crate::prompts::ENVIRONMENT.render(this, &variables)?);
    Ok(())
}
