//! Waits before a server that has failed is started again, twice as long after each failure.

use hookpoint_agent::McpManager;

use crate::mcp::Failures;

#[hookpoint::extension]
async fn backoff(this: &McpManager, server: &str) {
    tokio::time::sleep(this.state::<Failures>(server).backoff()).await;
}
