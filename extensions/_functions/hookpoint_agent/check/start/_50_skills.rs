//! Reports faulty skills.

use hookpoint_agent::AgentContext;

#[hookpoint::extension]
async fn skills(context: &AgentContext, faults: &mut Vec<String>) {
    faults.extend(crate::skills::find(context.agent().await.tool_context()).faults);
}
