//! Reports the plugins' load errors, and a tool or command of theirs whose name is taken.

use hookpoint_agent::{AgentContext, commands, plugin_commands};

#[hookpoint::extension]
async fn plugins(context: &AgentContext, faults: &mut Vec<String>) {
    let mut agent = context.agent().await;
    for plugin in agent.plugins().map(hookpoint::Plugins::list).unwrap_or_default() {
        faults.extend_from_slice(plugin.faults());
    }
    faults.extend(agent.refresh_tools().await.err().map(|error| error.to_string()));

    let mut taken = Vec::from_iter(commands().map(|command| command.name().to_lowercase()));
    for command in plugin_commands(Vec::new()).await.unwrap_or_default() {
        if taken.contains(&command.name.to_lowercase()) {
            faults.push(format!("plugin `{}`: two commands are named /{}", command.plugin, command.name));
        }
        taken.push(command.name.to_lowercase());
    }
}
