//! With each new message, retries the plugin observers that were being skipped because they failed.

use hookpoint_agent::Agent;

#[hookpoint::extension]
fn retry_observers(this: &Agent) {
    // A sub-agent's monologue is part of its caller's.
    if let (0, Some(plugins)) = (this.depth(), this.plugins()) {
        plugins.retry_observers();
    }
}
