//! Sends a skill's instructions for `/NAME`.
//! This runs first and a later `Return` wins, so any other command of that name takes precedence.

use hookpoint::Start;
use hookpoint_agent::{AgentContext, CommandReply, Error};

use crate::{markdown_commands, placeholders, skills};

#[hookpoint::extension]
async fn skills(context: &AgentContext, name: &str, command: &str) -> Start<Result<CommandReply, Error>> {
    if markdown_commands::is_built_in(name) {
        return Start::Continue;
    }
    let agent = context.agent().await;
    let fill = |body: String| placeholders::fill(&body, markdown_commands::arguments(command));
    match skills::find(agent.tool_context()).by_name.get(&name.to_lowercase()).filter(|skill| skill.is_a_command) {
        Some(skill) => Start::Return(skill.instructions(agent.tool_context(), fill).map(CommandReply::Send)),
        None => Start::Continue,
    }
}
