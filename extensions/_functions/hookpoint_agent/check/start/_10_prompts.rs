//! Reports prompt overrides that override nothing, cannot be read, or are not valid templates.

use std::path::Path;

use hookpoint_agent::{Agent, AgentContext};

use crate::{prompts, user_files};

#[hookpoint::extension]
async fn prompts(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    for folder in agent.tool_context().config_dirs() {
        let mut files = agent.tool_context().list_config(&folder.join("prompts")).unwrap_or_else(|error| {
            faults.push(error.to_string());
            Vec::new()
        });
        files.retain(|file| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md")));
        faults.extend(files.iter().filter_map(|file| check(&agent, file).err()));
    }
}

fn check(agent: &Agent, file: &Path) -> Result<(), String> {
    let folder = file.parent().unwrap_or(file);
    let is_used = |known: &prompts::Template| {
        user_files::find(folder, known.file_name.trim_end_matches(".md")).is_some_and(|used| used == file)
    };
    if !prompts::ALL.iter().any(is_used) {
        let known = Vec::from_iter(prompts::ALL.iter().map(|known| known.file_name)).join(", ");
        return Err(format!("{}: it overrides no built-in prompt; those are: {known}", file.display()));
    }
    let text = agent.tool_context().read_config(file).map_err(|error| error.to_string())?.unwrap_or_default();
    let parsed = minijinja::Environment::new().template_from_named_str(&file.to_string_lossy(), &text).map(drop);
    parsed.map_err(|error| format!("cannot render a prompt: {error}"))
}
