//! `/help` and `/exit`.

use hookpoint_agent::{AgentContext, Command, CommandReply, Error, async_trait, list_commands, register_command};

use super::two_columns;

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

    async fn run(&self, context: &AgentContext, _: &str) -> Result<CommandReply, Error> {
        let commands = list_commands(context, Vec::new()).await?.into_iter();
        Ok(CommandReply::Show(two_columns(commands.map(|command| (format!("/{}", command.name), command.description)))))
    }
}

struct Exit;

register_command!(Exit);

#[async_trait]
impl Command for Exit {
    fn name(&self) -> &str {
        "exit"
    }

    fn description(&self) -> &str {
        "Leave; the session is saved"
    }

    async fn run(&self, _: &AgentContext, _: &str) -> Result<CommandReply, Error> {
        Ok(CommandReply::Exit)
    }
}
