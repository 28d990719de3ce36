//! Counts a request for a server's tools that got no answer.

use hookpoint_agent::{McpError, McpManager, ToolSpec};

use crate::mcp::Failures;

#[hookpoint::extension]
fn count_failure(this: &McpManager, server: &str, result: &Result<Vec<ToolSpec>, McpError>) {
    if let Err(error @ (McpError::Lost(_) | McpError::TimedOut(_))) = result {
        this.state::<Failures>(server).add(error);
    }
}
