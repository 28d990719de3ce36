//! Refuses to overwrite or delete a file that the model has not read, or that has changed since.
//! This runs after every question, since the user may save the file while one waits.

use hookpoint_agent::{Agent, Error};
use serde_json::Value;

#[hookpoint::extension(guard)]
fn read_before_replacing(this: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    crate::seen_files::check(this, tool_name, tool_args)
}
