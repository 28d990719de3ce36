//! The built-in `/commands`.

use async_trait::async_trait;
use hookpoint_agent::{AgentContext, Command, CommandReply, Error, commands, register_command};

struct Help;

register_command!(Help);

#[async_trait]
impl Command for Help {
    fn name(&self) -> &str {
        "help"
    }

    fn description(&self) -> &str {
        "List the commands"
    }

    async fn run(&self, _: &AgentContext, _: &str) -> Result<CommandReply, Error> {
        let lines = commands().map(|command| format!("/{:12} {}\n", command.name(), command.description()));
        Ok(CommandReply::Show(lines.collect()))
    }
}
