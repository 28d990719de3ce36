//! Which servers' tools an agent has on offer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use hookpoint_agent::{McpError, McpManager, ToolSpec};

use super::Failures;

/// A server's tools as they were last listed. They stay on offer while it is down, since a call restarts it.
#[derive(Default)]
struct KnownTools(Mutex<Arc<[ToolSpec]>>);

/// What this monologue has of MCP servers.
#[derive(Default)]
pub struct Offered {
    /// Each with the tools that it had.
    pub servers: Vec<(String, Arc<[ToolSpec]>)>,
    /// For each tool's name here, its server and its name there.
    pub origins: HashMap<String, (String, String)>,
}

pub fn known_tools(manager: &McpManager, server: &str) -> Arc<[ToolSpec]> {
    Arc::clone(&manager.state::<KnownTools>(server).0.lock().unwrap_or_else(PoisonError::into_inner))
}

pub async fn update_known_tools(manager: &McpManager, server: &str) -> Result<(), McpError> {
    let tools = match manager.list_tools(server).await {
        // The failures that opened its breaker have been reported.
        Err(McpError::Refused(_)) if manager.state::<Failures>(server).admit(server).is_err() => return Ok(()),
        tools => tools?,
    };
    *manager.state::<KnownTools>(server).0.lock().unwrap_or_else(PoisonError::into_inner) = tools.into();
    Ok(())
}
