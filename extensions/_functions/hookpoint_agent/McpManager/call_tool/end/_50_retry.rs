//! Restarts a server that was down when it was called, and then sends the call.
//! A call that was already sent is never repeated.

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
