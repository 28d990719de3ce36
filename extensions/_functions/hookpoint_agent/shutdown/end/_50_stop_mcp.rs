//! Shuts the MCP servers down gracefully, which simply exiting the process would not do.

use futures::future::join_all;
use hookpoint_agent::AgentContext;

#[hookpoint::extension]
async fn stop_mcp(context: &AgentContext) {
    let manager = context.agent().await.mcp().clone();
    join_all(manager.servers().iter().map(|server| manager.stop(&server.name))).await;
}
