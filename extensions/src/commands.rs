//! The built-in `/commands`.

use async_trait::async_trait;
use hookpoint_agent::{AgentContext, Command, CommandReply, Error, commands, plugin_commands, register_command};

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
        let of_plugins = plugin_commands(Vec::new()).await?;
        let linked = commands().map(|command| (command.name(), command.description()));
        let mut all = Vec::from_iter(of_plugins.iter().map(|command| (&*command.name, &*command.description)));
        all.extend(linked.map(|(name, description)| -> (&str, &str) { (name, description) }));
        all.sort();
        Ok(CommandReply::Show(all.iter().map(|(name, description)| format!("/{name:12} {description}\n")).collect()))
    }
}
