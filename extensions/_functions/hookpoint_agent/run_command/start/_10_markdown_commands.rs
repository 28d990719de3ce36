//! Sends the text of a Markdown command.
//! This runs early and a later `Return` wins, so a plugin's command of that name takes precedence.

use hookpoint::Start;
use hookpoint_agent::{AgentContext, CommandReply, Error};

use crate::markdown_commands;

#[hookpoint::extension]
async fn markdown_commands(context: &AgentContext, name: &str, command: &str) -> Start<Result<CommandReply, Error>> {
    let agent = context.agent().await;
    let found = markdown_commands::find(agent.tool_context());
    found.faults.iter().for_each(|fault| agent.log_fault(fault));
    match found.named(name) {
        Some(found) => Start::Return(Ok(CommandReply::Send(found.message(markdown_commands::arguments(command))))),
        None => Start::Continue,
    }
}
