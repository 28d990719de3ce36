//! Pings a server after a call times out, so that a hung server is replaced before the next call.

use hookpoint_agent::{McpError, McpManager};

#[hookpoint::extension]
async fn health_check(this: &McpManager, server: &str, result: &Result<String, McpError>) {
    if let Err(McpError::TimedOut(_)) = result {
        let _ = this.ping(server).await;
    }
}
