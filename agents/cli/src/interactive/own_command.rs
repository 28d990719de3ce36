//! `!command`: a command that the user runs, and whose output the model then knows of.

use hookpoint_agent::{AgentContext, Error, Reply, Toolbox};
use serde_json::json;

/// It needs no approval and passes no guard, since the user typed it. That is why only the prompt offers it.
pub async fn run(context: &AgentContext, command: &str) -> Result<Reply, Error> {
    if command.trim().is_empty() {
        return Err(Error::Config("write a command after the !".to_owned()));
    }
    let agent = context.agent().await;
    let (tools, arguments) = (Toolbox::linked()?, json!({ "command": command, "timeout": 3600 }));
    let output =
        tools.get("shell")?.call(arguments, agent.tool_context()).await.unwrap_or_else(|error| error.to_string());
    agent.link().add_note(format!("The user ran `{command}`, which printed:\n{output}"))?;
    Ok(Reply::Show(output.trim_end_matches("[Exit status 0.]").to_owned()))
}
