//! Files that the user or the project supplies for the prompt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookpoint_agent::{Agent, ToolContext};

/// The `AGENTS.md` files that exist, from the least to the most particular.
pub fn rule_files(agent: &Agent) -> Vec<PathBuf> {
    let mut folders = agent.tool_context().config_dirs();
    if !folders.iter().any(|folder| folder == agent.working_dir()) {
        folders.push(agent.working_dir().to_owned());
    }
    folders.iter().filter_map(|folder| find(folder, "AGENTS")).collect()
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

/// What the user's folder and the project's hold of one kind of file. Of two with one name, the project's wins.
pub struct Found<T> {
    /// By their names in lower case.
    pub by_name: BTreeMap<String, T>,
    pub faults: Vec<String>,
}

impl<T> Found<T> {
    /// `read` takes each entry of `folder_name`, and gives a name and an item if it is of this kind.
    pub fn read(
        context: &ToolContext,
        folder_name: &str,
        read: impl Fn(&Path) -> Option<Result<(String, T), String>>,
    ) -> Self {
        let mut found = Self { by_name: BTreeMap::new(), faults: Vec::new() };
        for folder in context.config_dirs() {
            let entries = context.list_config(&folder.join(folder_name));
            found.faults.extend(entries.as_ref().err().map(ToString::to_string));
            let mut seen = BTreeMap::new();
            for path in entries.iter().flatten() {
                match read(path) {
                    Some(Ok((name, item))) => match seen.insert(name.to_lowercase(), path) {
                        Some(first) => {
                            found.faults.push(format!("{}: {} is called `{name}` too", path.display(), first.display()))
                        }
                        None => drop(found.by_name.insert(name.to_lowercase(), item)),
                    },
                    Some(Err(fault)) => found.faults.push(fault),
                    None => {}
                }
            }
        }
        found
    }
}
