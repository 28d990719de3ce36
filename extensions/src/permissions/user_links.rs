//! The files elsewhere that are part of the user's configuration, because a link in the user folder leads to them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use hookpoint_agent::files::expand_home;
use hookpoint_agent::{Error, ToolContext, settings};

/// The folders whose files the agent runs or obeys. The others hold its records, and can be large.
const FOLDERS: [&str; 6] = ["agents", "commands", "hooks", "plugins", "prompts", "skills"];
const NEVER_LOADED: [&str; 5] = [".git", ".venv", "__pycache__", "node_modules", "target"];
const MOST_ENTRIES: usize = 100_000;

/// A symbolic link, and where it leads.
pub struct Link {
    pub path: PathBuf,
    pub target: PathBuf,
}

pub fn find(context: &ToolContext) -> Result<Vec<Link>, Error> {
    let claudes = settings().read_claude_home.then(|| expand_home("~/.claude"));
    let (mut waiting, mut links) = (Vec::new(), Vec::new());
    for top in context.user_dir().map(Path::to_owned).into_iter().chain(claudes) {
        let is_read = |path: &PathBuf| FOLDERS.iter().any(|name| path.ends_with(name)) || !path.is_dir();
        waiting.extend(entries(&top).filter(is_read));
    }
    let (mut visited, mut count) = (BTreeSet::new(), 0);
    while let Some(path) = waiting.pop() {
        count += 1;
        if count > MOST_ENTRIES {
            let cause = format!("the user's plugins and skills have more than {MOST_ENTRIES} files");
            return Err(Error::Refused(format!("{cause}, too many to tell whether this call changes one")));
        }
        let Ok(kind) = path.symlink_metadata() else { continue };
        let target = if kind.is_symlink() { context.resolve(&path) } else { path.clone() };
        let is_loaded = !NEVER_LOADED.iter().any(|name| path.ends_with(name));
        if !kind.is_file() && is_loaded && visited.insert(target.clone()) {
            waiting.extend(entries(&target));
        }
        links.extend(kind.is_symlink().then_some(Link { path, target }));
    }
    Ok(links)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
