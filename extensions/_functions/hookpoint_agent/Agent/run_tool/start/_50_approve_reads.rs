//! Asks before a tool reads outside the working directory, or in the user folder wherever it is.

use std::path::Path;

use hookpoint_agent::{Access, Agent, ApprovalRequest, Error};
use serde_json::Value;

#[hookpoint::extension(guard)]
async fn approve_reads(this: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    let context = this.tool_context();
    let is_private = |path: &Path| {
        !path.starts_with(context.working_dir()) || context.user_dir().is_some_and(|folder| path.starts_with(folder))
    };
    let mut reads = this.accesses(tool_name, tool_args)?;
    reads.retain(|access| matches!(access, Access::Read(path) if is_private(path)));
    if reads.is_empty() {
        return Ok(());
    }
    context.approve(&ApprovalRequest::new(tool_name, reads)).await
}
