//! Reports faulty Markdown commands, stray files in their folders, and commands that share a name.

use hookpoint_agent::{AgentContext, list_commands};

use crate::markdown_commands;

#[hookpoint::extension]
async fn commands(context: &AgentContext, faults: &mut Vec<String>) {
    let found = markdown_commands::find(context.agent().await.tool_context());
    faults.extend(found.faults.into_iter().chain(found.strays));
    let commands = list_commands(context, Vec::new()).await.unwrap_or_default();
    for [first, second] in commands.array_windows() {
        if first.name.to_lowercase() == second.name.to_lowercase() {
            faults.push(format!(
                "{}: two commands are named /{}; the other: {}",
                first.source, first.name, second.source
            ));
        }
    }
}
