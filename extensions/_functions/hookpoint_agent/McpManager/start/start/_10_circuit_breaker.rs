//! Does not start a server while its circuit breaker is open.

use hookpoint_agent::{McpError, McpManager};

use crate::mcp::Failures;

#[hookpoint::extension]
fn circuit_breaker(this: &McpManager, server: &str) -> Result<(), McpError> {
    this.state::<Failures>(server).admit(server)
}
