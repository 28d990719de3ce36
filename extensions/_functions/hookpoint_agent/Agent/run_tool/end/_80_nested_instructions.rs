//! Gives the model the instructions for the folders and files that a call has worked on, such as `web/AGENTS.md`.

use hookpoint_agent::{Agent, Error};
use serde_json::Value;

use crate::instructions::nested;

#[hookpoint::extension]
fn nested_instructions(this: &mut Agent, tool_name: &str, tool_args: &Value, result: &Result<String, Error>) {
    // The call has had its effect, so a failure here must not replace its result.
    if result.is_ok()
        && let Ok(accesses) = this.accesses(tool_name, tool_args)
        && let Err(error) = nested::tell(this, &accesses)
    {
        this.log_fault(error.to_string());
    }
}
