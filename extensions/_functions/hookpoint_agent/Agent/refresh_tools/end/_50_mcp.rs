//! Starts the MCP servers that the agent may use, side by side, and offers their tools.

use std::sync::{Mutex, PoisonError};

use futures::future::join_all;
use hookpoint_agent::{Agent, Error, McpError, McpManager, McpServer, McpStatus, Selection, ToolSpec};

use crate::mcp::{Failures, McpTool, unknown_servers};

/// They stay on offer while the server is down, since a call restarts it.
#[derive(Default)]
struct KnownTools(Mutex<Vec<ToolSpec>>);

#[hookpoint::extension]
async fn mcp(this: &mut Agent, result: &Result<(), Error>) {
    if result.is_err() {
        return;
    }
    let (manager, allowed) = (this.mcp().clone(), this.spec().mcp_servers.clone());
    let faults = manager.reload(this.plugins()).await;
    faults.into_iter().chain(unknown_servers(&manager, this.spec())).for_each(|fault| this.log_fault(fault));

    let mut servers = manager.servers();
    servers.retain(|server| allowed.allows(&server.name) && !(server.is_built_in && allowed == Selection::All));
    let outcomes = join_all(servers.iter().map(|server| update(&manager, server))).await;
    for (McpServer { name, .. }, outcome) in servers.iter().zip(outcomes) {
        if let Err(error) = outcome {
            this.log_fault(error.to_string());
        }
        let known = manager.state::<KnownTools>(name);
        for tool in known.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            if let Err(error) = McpTool::add_to(this.tools_mut(), &manager, name, tool) {
                this.log_fault(format!("MCP server `{name}`: {error}"));
            }
        }
    }
}

async fn update(manager: &McpManager, McpServer { name, status, .. }: &McpServer) -> Result<(), McpError> {
    match status {
        McpStatus::Idle => manager.start(name).await?,
        McpStatus::Running => {}
        // One that has failed is left to its health check, so that it does not delay every message.
        _ => return Ok(()),
    }
    let tools = match manager.list_tools(name).await {
        // The failures that opened its breaker have been reported.
        Err(McpError::Refused(_)) if manager.state::<Failures>(name).admit(name).is_err() => return Ok(()),
        tools => tools?,
    };
    *manager.state::<KnownTools>(name).0.lock().unwrap_or_else(PoisonError::into_inner) = tools;
    Ok(())
}
