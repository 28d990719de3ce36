//! Sends the text of a Markdown command.
//! This runs early and a later `Return` wins, so a plugin's command of that name takes precedence.

use hookpoint::Start;
use hookpoint_agent::{AgentContext, CommandReply, Error};

use crate::{inline_commands, markdown_commands};

#[hookpoint::extension]
async fn markdown_commands(context: &AgentContext, name: &str, command: &str) -> Start<Result<CommandReply, Error>> {
    let mut agent = context.agent().await;
    let found = markdown_commands::find(agent.tool_context());
    found.faults.iter().for_each(|fault| agent.log_fault(fault));
    match found.named(name).map(|found| found.text(agent.tool_context())) {
        Some(text) => Start::Return(inline_commands::reply(&mut agent, &text, command).await),
        None => Start::Continue,
    }
}
