//! Files that the user or the project supplies for the prompt.

use std::path::{Path, PathBuf};

use hookpoint_agent::Agent;

/// The `AGENTS.md` files that exist, from the least to the most particular.
pub fn rule_files(agent: &Agent) -> Vec<PathBuf> {
    let mut folders = agent.tool_context().config_dirs();
    if !folders.iter().any(|folder| folder == agent.working_dir()) {
        folders.push(agent.working_dir().to_owned());
    }
    folders.iter().filter_map(|folder| find(folder, "AGENTS").or_else(|| find(folder, "AGENT"))).collect()
}

/// The file `stem.md` in `folder`, in any of the letter cases that people use. Listing the folder
/// instead would cost too much on every turn.
pub fn find(folder: &Path, stem: &str) -> Option<PathBuf> {
    let (lower, upper) = (stem.to_lowercase(), stem.to_uppercase());
    let capitalised = format!("{}{}", upper.get(..1)?, lower.get(1..)?);
    let names = [stem, &lower, &upper, &capitalised]
        .into_iter()
        .flat_map(|stem| ["md", "MD"].map(|ending| format!("{stem}.{ending}")));
    folder.is_dir().then(|| names.map(|name| folder.join(name)).find(|path| path.exists()))?
}
