//! Sends the text of a Markdown command. It comes early, so that a plugin's command of that name wins.

use hookpoint::Start;
use hookpoint_agent::{AgentContext, CommandReply, Error};

#[hookpoint::extension]
async fn markdown_commands(context: &AgentContext, name: &str, command: &str) -> Start<Result<CommandReply, Error>> {
    let agent = context.agent().await;
    let found = crate::markdown_commands::find(agent.tool_context());
    found.faults.into_iter().for_each(|fault| agent.log_fault(fault));

    let arguments = command.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim());
    match found.by_name.get(&name.to_lowercase()) {
        Some(found) => Start::Return(Ok(CommandReply::Send(found.message(arguments)))),
        None => Start::Continue,
    }
}
