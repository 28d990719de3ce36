//! Asks before a tool does anything but read. It follows `approve_reads`, because a preview reads.

use hookpoint_agent::{Access, Agent, ApprovalRequest, Error};
use serde_json::Value;

#[hookpoint::extension(guard)]
async fn approve_changes(this: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    let mut changes = this.accesses(tool_name, tool_args)?;
    changes.retain(|access| !matches!(access, Access::Read(_)));
    if changes.is_empty() {
        return Ok(());
    }
    let mut request = ApprovalRequest::new(tool_name, changes);
    request.preview = this.tools().get(tool_name)?.preview(tool_args, this.tool_context()).await?;
    this.tool_context().approve(&request).await
}
