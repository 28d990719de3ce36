//! Which servers' tools an agent has on offer.

use std::sync::{Arc, Mutex, PoisonError};

use hookpoint_agent::{McpError, McpManager, ToolSpec};

use super::Failures;

/// A server's tools as they were last listed. They stay on offer while it is down, since a call restarts it.
#[derive(Default)]
struct KnownTools(Mutex<Arc<[ToolSpec]>>);

/// The servers that this monologue uses, each with the tools that it was given.
#[derive(Default)]
pub struct Offered(pub Vec<(String, Arc<[ToolSpec]>)>);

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
