//! Reports plugins that are broken or have changed since they were trusted, and plugin tools whose names are taken.

use hookpoint_agent::AgentContext;

#[hookpoint::extension]
async fn plugins(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    faults.extend(agent.plugins().map(hookpoint::Plugins::load_faults).unwrap_or_default());
    faults.extend(agent.available_tools().await.err().map(|error| error.to_string()));
}
