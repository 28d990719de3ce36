//! Lists the skills that the user can start, unless another command has the name.

use std::collections::HashSet;

use hookpoint_agent::{AgentContext, CommandInfo, Error};

#[hookpoint::extension]
async fn skills(context: &AgentContext, result: &mut Result<Vec<CommandInfo>, Error>) {
    let Ok(commands) = result else { return };
    let taken = HashSet::<_>::from_iter(commands.iter().map(|command| command.name.to_lowercase()));
    for (name, skill) in crate::skills::find(context.agent().await.tool_context()).by_name {
        if skill.is_a_command && !taken.contains(&name) {
            commands.push(CommandInfo::new(
                &skill.name,
                format!("{:.100}", skill.description),
                skill.file.to_string_lossy(),
            ));
        }
    }
    commands.sort_by_cached_key(|command| command.name.to_lowercase());
}
