//! Refuses every tool call but those that only read inside the working directory.

use hookpoint_agent::{Access, Agent, Error};
use serde_json::Value;

#[hookpoint::extension(guard)]
fn stay_in_working_dir(this: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    let allowed = |access: &Access| matches!(access, Access::Read(path) if path.starts_with(this.working_dir()));
    if this.accesses(tool_name, tool_args)?.iter().all(allowed) {
        Ok(())
    } else {
        Err(Error::Refused("tools may only read inside the working directory".to_owned()))
    }
}
