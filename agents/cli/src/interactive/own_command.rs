//! `!command`: the user runs a shell command, and the model is told its output.

use hookpoint_agent::{AgentContext, Error, Reply, Toolbox};
use serde_json::json;

/// Runs `command` with no approval and no guards, since the user typed it.
/// For that reason only the interactive prompt offers `!`.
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
