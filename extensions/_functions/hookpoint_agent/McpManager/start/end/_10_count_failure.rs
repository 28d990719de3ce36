//! Counts a server's failure to start.

use hookpoint_agent::{McpError, McpManager};

use crate::mcp::Failures;

#[hookpoint::extension]
fn count_failure(this: &McpManager, server: &str, result: &Result<(), McpError>) {
    if let Err(error @ (McpError::Unavailable(_) | McpError::TimedOut(_))) = result {
        this.state::<Failures>(server).add(error);
    }
}
