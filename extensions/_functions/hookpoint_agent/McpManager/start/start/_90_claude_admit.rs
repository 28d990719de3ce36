//! Does not start a server that Claude Code's settings reject, nor restart one whose trusted script has changed.

use hookpoint_agent::{AgentLink, McpError, McpManager, McpStatus};

use crate::claude;
use crate::permissions::Policy;

#[hookpoint::extension(guard)]
async fn claude_admit(this: &McpManager, server: &str) -> Result<(), McpError> {
    let Ok(link) = AgentLink::current() else { return Ok(()) };
    let (server, plugins) = (this.server(server)?, link.plugins());
    if let Some(file) = claude::file_rejecting(&Policy::load(&link.tool_context(), plugins.as_deref()), &server) {
        return Err(McpError::Refused(format!("{} does not allow `{}`", file.path.display(), server.name)));
    }
    if server.status == McpStatus::Failed && plugins.is_some() {
        // This drops the servers of a file that is no longer trusted. The next message reports why.
        this.reload(plugins.as_deref()).await;
    }
    Ok(())
}
