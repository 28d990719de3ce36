//! Gives the plugins' observers that were left out for failing another chance with each message.

use hookpoint_agent::Agent;

#[hookpoint::extension]
fn retry_observers(this: &Agent) {
    // A sub-agent's monologue is part of its caller's.
    if let (0, Some(plugins)) = (this.depth(), this.plugins()) {
        plugins.retry_observers();
    }
}
