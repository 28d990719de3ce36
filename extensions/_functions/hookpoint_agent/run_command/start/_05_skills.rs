//! Sends a skill's instructions for `/NAME`.
//! This runs first and a later `Return` wins, so any other command of that name takes precedence.

use hookpoint::Start;
use hookpoint_agent::{AgentContext, CommandReply, Error};

use crate::{inline_commands, markdown_commands, skills};

#[hookpoint::extension]
async fn skills(context: &AgentContext, name: &str, command: &str) -> Start<Result<CommandReply, Error>> {
    if markdown_commands::is_built_in(name) {
        return Start::Continue;
    }
    let mut agent = context.agent().await;
    let found = skills::find(agent.tool_context()).by_name.remove(&name.to_lowercase());
    // The skill's inline commands must not run if a Markdown command is going to take its place.
    let is_replaced = || markdown_commands::find(agent.tool_context()).named(name).is_some();
    let Some(skill) = found.filter(|skill| skill.is_a_command && !is_replaced()) else { return Start::Continue };
    Start::Return(match skill.instructions(agent.tool_context()) {
        Ok(text) => inline_commands::reply(&mut agent, &text, command).await,
        Err(error) => Err(error),
    })
}
