//! Reports the faults of `mcp_servers.json`, and unknown servers that agent files name. No server is started.

use hookpoint_agent::{AgentContext, Roster};

use crate::mcp::unknown_servers;

#[hookpoint::extension]
async fn mcp(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    faults.extend(agent.mcp().reload(agent.plugins()).await);
    faults.extend(Roster::load(agent.tool_context()).agents().flat_map(|spec| unknown_servers(agent.mcp(), spec)));
}
