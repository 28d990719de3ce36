//! Restarts a server that is down or was lost, and lists its tools again.
//! This is safe because listing has no side effects.

use hookpoint::{Call, End};
use hookpoint_agent::{McpError, McpManager, ToolSpec};

use crate::mcp::restart_and_retry;

#[hookpoint::extension]
async fn retry(
    this: &McpManager,
    server: &str,
    result: &Result<Vec<ToolSpec>, McpError>,
    call: &Call,
) -> Result<End, McpError> {
    match result {
        Err(McpError::Unavailable(_) | McpError::Lost(_)) => restart_and_retry(this, server, call).await,
        _ => Ok(End::Continue),
    }
}
