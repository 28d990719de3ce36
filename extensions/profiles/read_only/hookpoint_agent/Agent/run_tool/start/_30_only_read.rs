//! Refuses every call that does more than read, approved or not. It holds for sub-agents too.

use hookpoint_agent::{Access, Agent, Error};
use serde_json::Value;

#[hookpoint::extension(guard)]
fn only_read(this: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    if this.accesses(tool_name, tool_args)?.iter().all(|access| matches!(access, Access::Read(_))) {
        return Ok(());
    }
    Err(Error::Refused("this run may only read; say what should change instead".to_owned()))
}
