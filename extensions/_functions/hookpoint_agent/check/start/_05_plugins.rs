//! Reports the plugins' load errors, and a tool of theirs whose name is taken.

use hookpoint_agent::AgentContext;

#[hookpoint::extension]
async fn plugins(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    for plugin in agent.plugins().map(hookpoint::Plugins::list).unwrap_or_default() {
        faults.extend_from_slice(plugin.faults());
    }
    faults.extend(agent.available_tools().await.err().map(|error| error.to_string()));
}
