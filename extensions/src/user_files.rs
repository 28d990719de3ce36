//! Files that the user or the project supplies for the prompt.

use std::path::{Path, PathBuf};

use hookpoint_agent::{Agent, Error, ToolContext, read_text};

/// The instruction files that exist, such as `AGENTS.md`, from the most general to the most specific.
pub fn rule_files(agent: &Agent) -> Vec<PathBuf> {
    let context = agent.tool_context();
    let in_project = agent.working_dir().ancestors().take_while(|folder| folder.starts_with(context.project_root()));
    let mut folders = context.config_dirs();
    folders.extend(
        Vec::from_iter(in_project.filter(|folder| !folders.iter().any(|it| it == folder)))
            .into_iter()
            .rev()
            .map(Path::to_owned),
    );

    let [users_claude, projects_claude] = context.claude_dirs();
    let of_folder = |folder: &PathBuf| {
        let stand_in = if context.user_dir() == Some(folder) { &users_claude } else { &projects_claude };
        let stand_in =
            stand_in.as_ref().filter(|_| context.user_dir() == Some(folder) || folder == context.project_root());
        ["AGENTS", "AGENT", "CLAUDE"].iter().find_map(|stem| find(folder, stem)).or_else(|| find(stand_in?, "CLAUDE"))
    };
    folders.iter().filter_map(of_folder).collect()
}

pub fn read_rules(context: &ToolContext, path: &Path) -> Result<Option<String>, Error> {
    let [users_claude, _] = context.claude_dirs();
    if users_claude.as_deref() == path.parent() { read_text(path) } else { context.read_config(path) }
}

/// Finds the file `stem.md` in `folder`, trying the common letter cases.
/// Listing the folder instead would cost too much on every turn.
pub fn find(folder: &Path, stem: &str) -> Option<PathBuf> {
    let (lower, upper) = (stem.to_lowercase(), stem.to_uppercase());
    let capitalised = format!("{}{}", upper.get(..1)?, lower.get(1..)?);
    let names = [stem, &lower, &upper, &capitalised]
        .into_iter()
        .flat_map(|stem| ["md", "MD"].map(|ending| format!("{stem}.{ending}")));
    folder.is_dir().then(|| names.map(|name| folder.join(name)).find(|path| path.exists()))?
}
