//! Reports the rules that cannot be followed, and names those that cover no call.

use hookpoint_agent::AgentContext;

use crate::permissions::{Policy, slips};

#[hookpoint::extension]
async fn permissions(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    let policy = Policy::load(agent.tool_context(), agent.plugins());
    faults.extend(policy.faults.iter().cloned());
    match slips::find(&agent, &policy, None).await {
        Ok(slips) => faults.extend(slips.into_iter().map(|slip| slip.fault)),
        Err(error) => faults.push(error.to_string()),
    }
    policy.unused.iter().for_each(|note| agent.log_fault(note));
}
