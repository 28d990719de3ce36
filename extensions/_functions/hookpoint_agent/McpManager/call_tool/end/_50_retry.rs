//! Restarts a server that a call found down, and then sends the call. One that was sent is never repeated.

use hookpoint::{Call, End};
use hookpoint_agent::{McpError, McpManager};

use crate::mcp::restart_and_retry;

#[hookpoint::extension]
async fn retry(
    this: &McpManager,
    server: &str,
    result: &Result<String, McpError>,
    call: &Call,
) -> Result<End, McpError> {
    match result {
        Err(McpError::Unavailable(_)) => restart_and_retry(this, server, call).await,
        _ => Ok(End::Continue),
    }
}
