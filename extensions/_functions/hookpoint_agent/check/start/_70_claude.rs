//! Reports the restrictions in Claude Code's files that cannot be honoured, and warns of all else that is not used.

use std::path::{Path, PathBuf};

use hookpoint_agent::files::claude_dirs;
use hookpoint_agent::{Agent, AgentContext, Roster, ToolContext};

use crate::permissions::Policy;
use crate::{folders, markdown_commands, skills};

/// The entries of `.claude` that are used. `hooks` and `scripts` hold the programs that the settings run.
const USED: &[&str] =
    &["CLAUDE.md", "agents", "commands", "hooks", "rules", "scripts", "settings.json", "settings.local.json", "skills"];
const USED_FIELDS: &[&str] =
    &["name", "description", "disable-model-invocation", "user-invocable", "license", "metadata", "version"];

#[hookpoint::extension]
async fn claude(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    let policy = Policy::load(agent.tool_context(), agent.plugins());
    // A file that cannot be read is reported with the rules.
    for file in policy.claude_files.iter().filter(|file| file.content.is_ok()) {
        faults.extend(file.lost_guards.iter().cloned().chain(file.faults()));
    }
    for (path, fields) in unused_fields(&agent, &policy).into_iter().filter(|(_, fields)| !fields.is_empty()) {
        agent.log_fault(format!("{}: not used: `{}`", path.display(), fields.join("`, `")));
    }
    for path in unused_entries(agent.tool_context(), &policy) {
        agent.log_fault(format!("{}: it is not used", path.display()));
    }
}

fn unused_fields(agent: &Agent, policy: &Policy) -> Vec<(PathBuf, Vec<String>)> {
    let context = agent.tool_context();
    let mut unused = Vec::new();
    for file in &policy.claude_files {
        unused.extend(file.content.iter().map(|content| (file.path.clone(), content.unused.clone())));
    }
    unused.extend(
        Roster::load(context).agents().map(|spec| (PathBuf::from(&spec.source), spec.unused_fields().to_vec())),
    );
    let skill_files = skills::find(context).by_name.into_values().map(|skill| skill.file.clone());
    let command_files =
        markdown_commands::find(context).by_name.into_values().map(|command| command.info.source.into());
    for file in skill_files.chain(command_files).filter(|file| is_claudes(context, file)) {
        unused.extend(folders::read(context, &file, true).map(|document| (file, document.fields_besides(USED_FIELDS))));
    }
    unused
}

fn unused_entries(context: &ToolContext, policy: &Policy) -> Vec<PathBuf> {
    let [_, folder] = claude_dirs(context);
    let mut entries = folder.and_then(|folder| context.list_config(&folder).ok()).unwrap_or_default();
    let scripts = Vec::from_iter(policy.claude_files.iter().flat_map(|file| &file.scripts));
    entries.retain(|path| !USED.iter().any(|name| path.ends_with(name)));
    entries.retain(|path| !scripts.iter().any(|script| script.starts_with(path)));
    entries
}

fn is_claudes(context: &ToolContext, file: &Path) -> bool {
    claude_dirs(context).iter().flatten().any(|folder| file.starts_with(folder))
}
