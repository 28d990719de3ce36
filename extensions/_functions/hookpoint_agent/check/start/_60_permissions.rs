//! Reports rules that cannot be read or have no effect.

use hookpoint_agent::AgentContext;

use crate::permissions::Policy;

#[hookpoint::extension]
async fn permissions(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    let rules = &Policy::load(agent.tool_context(), agent.plugins()).rules;
    faults.extend([&rules.doubts[..], &rules.faults, &rules.unused].concat());
}
