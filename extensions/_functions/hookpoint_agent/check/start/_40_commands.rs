//! Reports faulty Markdown commands, and commands that share a name.

use hookpoint_agent::{AgentContext, list_commands};

use crate::markdown_commands;

#[hookpoint::extension]
async fn commands(context: &AgentContext, faults: &mut Vec<String>) {
    faults.extend(markdown_commands::find(context.agent().await.tool_context()).faults);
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
