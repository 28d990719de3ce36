//! Which servers' tools an agent has on offer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use hookpoint_agent::{McpError, McpManager, ToolSpec};

use super::Failures;

/// A server's tools as last listed. They stay on offer while the server is down, since calling one restarts it.
#[derive(Default)]
struct KnownTools(Mutex<Arc<[ToolSpec]>>);

/// The MCP servers and tools that are on offer in this monologue.
#[derive(Default)]
pub struct Offered {
    /// Each server's name, with the tools that it had when they were offered.
    pub servers: Vec<(String, Arc<[ToolSpec]>)>,
    /// Maps the name that the model sees for a tool to the tool's server and the server's own name for it.
    pub origins: HashMap<String, (String, String)>,
}

pub fn known_tools(manager: &McpManager, server: &str) -> Arc<[ToolSpec]> {
    Arc::clone(&manager.state::<KnownTools>(server).0.lock().unwrap_or_else(PoisonError::into_inner))
}

pub async fn update_known_tools(manager: &McpManager, server: &str) -> Result<(), McpError> {
    let tools = match manager.list_tools(server).await {
        // The failures that opened the server's circuit breaker have already been reported.
        Err(McpError::Refused(_)) if manager.state::<Failures>(server).admit(server).is_err() => return Ok(()),
        tools => tools?,
    };
    *manager.state::<KnownTools>(server).0.lock().unwrap_or_else(PoisonError::into_inner) = tools.into();
    Ok(())
}
