//! Counts a call that got no answer. Any answer, even an error, closes the circuit breaker.

use hookpoint::Call;
use hookpoint_agent::{McpError, McpManager};

use crate::mcp::Failures;

#[hookpoint::extension]
fn count_failure(this: &McpManager, server: &str, result: &Result<String, McpError>, call: &Call) {
    match result {
        _ if call.skipped() => {}
        Ok(_) | Err(McpError::Answered(_)) => this.state::<Failures>(server).clear(),
        Err(error @ (McpError::Lost(_) | McpError::TimedOut(_))) => this.state::<Failures>(server).add(error),
        Err(_) => {}
    }
}
