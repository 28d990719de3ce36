//! `!command`: the user runs a shell command, and the model is told its output.

use hookpoint_agent::{AgentContext, Error, Reply, Toolbox};
use serde_json::json;

/// Runs `command` with no approval and no guards, since the user typed it.
/// For that reason only the interactive prompt offers `!`.
pub async fn run(context: &AgentContext, command: &str) -> Result<Reply, Error> {
    if command.trim().is_empty() {
        return Err(Error::Config("write a command after the !".to_owned()));
    }
    let mut agent = context.agent().await;
    agent.close_interrupted_command().await?;
    let tools = Toolbox::linked()?;
    let arguments = json!({ "command": command, "timeout": 3600 });
    let result = tools.get("shell")?.call(arguments.clone(), agent.tool_context()).await;
    let output = result.unwrap_or_else(|error| error.to_string());

    let mut shown = output.trim_end_matches("[Exit status 0.]").to_owned();
    let note = match agent.pass_through_end_extensions("shell", arguments, output).await {
        Ok(output) => format!("The user ran `{command}`, which printed:\n{output}"),
        Err(error) => {
            shown += &format!("\nThe model does not get this output: {error}");
            format!("The user ran `{command}`. Its output is withheld.")
        }
    };
    agent.link().add_note(note)?;
    Ok(Reply::Show(shown))
}
