//! Reports each Claude Code file, event and field that was found but is not used.

use std::path::Path;

use hookpoint_agent::{AgentContext, ToolContext};

use crate::claude::settings;
use crate::{folders, markdown_commands, skills, user_files};

/// The entries of `.claude` that are used. `hooks` and `scripts` hold the programs that the settings run.
const USED: &[&str] = &["agents", "commands", "hooks", "scripts", "settings.json", "settings.local.json", "skills"];
const USED_FIELDS: &[&str] =
    &["name", "description", "disable-model-invocation", "user-invocable", "license", "metadata", "version"];

#[hookpoint::extension]
async fn claude(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    let (context, mut unused) = (agent.tool_context(), Vec::new());
    for file in settings::files(context, agent.plugins()) {
        if file.has_lost_guards {
            faults
                .push(format!("{}: it has changed since it was trusted, so its hooks do not run", file.path.display()));
        }
        unused.extend(file.content.map(|content| (file.path, content.unused)));
    }
    let skill_files = skills::find(context).by_name.into_values().map(|skill| skill.file.clone());
    let command_files =
        markdown_commands::find(context).by_name.into_values().map(|command| command.info.source.into());
    for file in skill_files.chain(command_files).filter(|file| is_claudes(context, file)) {
        unused.extend(folders::read(context, &file, true).map(|document| (file, document.fields_besides(USED_FIELDS))));
    }
    for (path, fields) in unused.into_iter().filter(|(_, fields)| !fields.is_empty()) {
        faults.push(format!("{}: not used: `{}`", path.display(), fields.join("`, `")));
    }

    let (rules, [_, folder]) = (user_files::rule_files(&agent), context.claude_dirs());
    let mut others = folder.and_then(|folder| context.list_config(&folder).ok()).unwrap_or_default();
    others.extend(Some(context.project_root().join("CLAUDE.local.md")).filter(|path| path.exists()));
    others.retain(|path| !USED.iter().any(|name| path.ends_with(name)) && !rules.contains(path));
    faults.extend(others.iter().map(|path| format!("{}: it is not used", path.display())));
}

fn is_claudes(context: &ToolContext, file: &Path) -> bool {
    context.claude_dirs().iter().flatten().any(|folder| file.starts_with(folder))
}
