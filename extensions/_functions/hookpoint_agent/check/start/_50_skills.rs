//! Reports faulty skills, and stray files and folders that are not skills.

use hookpoint_agent::AgentContext;

#[hookpoint::extension]
async fn skills(context: &AgentContext, faults: &mut Vec<String>) {
    let found = crate::skills::find(context.agent().await.tool_context());
    faults.extend(found.faults.into_iter().chain(found.strays));
}
