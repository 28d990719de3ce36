//! Reports what keeps the system prompt from being assembled, such as an unreadable `AGENTS.md`.

use hookpoint_agent::AgentContext;

use crate::user_files;

#[hookpoint::extension]
async fn system_prompt(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    // Assembly stops at its first fault, so the files are also read one by one.
    let mut errors = Vec::from_iter(
        user_files::rule_files(&agent)
            .iter()
            .filter_map(|path| user_files::read_rules(agent.tool_context(), path).err()),
    );
    errors.extend(agent.prepare_prompt().await.err());
    for fault in errors.iter().map(ToString::to_string) {
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    }
}
