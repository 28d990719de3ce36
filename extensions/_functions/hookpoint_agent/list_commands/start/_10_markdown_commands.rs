//! Lists the Markdown commands.

use hookpoint_agent::{AgentContext, CommandInfo};

#[hookpoint::extension]
async fn markdown_commands(context: &AgentContext, commands: &mut Vec<CommandInfo>) {
    let found = crate::markdown_commands::find(context.agent().await.tool_context());
    commands.extend(found.by_name.into_values().map(|command| command.info));
}
