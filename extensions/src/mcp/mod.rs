//! Code shared by the extensions that deal with MCP servers.

mod failures;
mod offer;
mod tool;

use hookpoint::{Call, End};
use hookpoint_agent::{AgentSpec, McpError, McpManager, settings};

pub use failures::Failures;
pub use offer::{Offered, known_tools, update_known_tools};
pub use tool::McpTool;

/// Restarts `server` so that the request can be retried, unless `mcp_max_retries` is used up.
pub async fn restart_and_retry(manager: &McpManager, server: &str, call: &Call) -> Result<End, McpError> {
    let mut outcome = Ok(End::Continue);
    for _ in (call.attempt()..=settings().mcp_max_retries).filter(|_| !call.skipped()) {
        outcome = manager.start(server).await.map(|()| End::Retry);
        if !matches!(outcome, Err(McpError::Unavailable(_))) {
            break;
        }
    }
    outcome
}

/// Returns a message for each server that an agent's file names but that does not exist.
pub fn unknown_servers(manager: &McpManager, spec: &AgentSpec) -> Vec<String> {
    let errors = spec.mcp_servers.names().iter().filter_map(|name| manager.server(name).err());
    errors.map(|error| format!("{}: `mcp_servers`: {error}", spec.source)).collect()
}
