//! Asks before a tool reads outside the working directory, or in the user folder wherever it is.
//! The user's own skills may be read, since their instructions send the model to their files.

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
    if !reads.is_empty() {
        let skills = crate::skills::find(context).by_name;
        let mut folders =
            Vec::from_iter(skills.values().filter(|it| it.is_users).map(|it| context.resolve(it.folder())));
        folders.retain(|folder| context.user_dir().is_none_or(|user_dir| !user_dir.starts_with(folder)));
        reads.retain(|access| !matches!(access, Access::Read(path) if folders.iter().any(|it| path.starts_with(it))));
    }
    if reads.is_empty() {
        return Ok(());
    }
    context.approve(&ApprovalRequest::new(tool_name, reads)).await
}
