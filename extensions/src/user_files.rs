//! Files that the user or the project supplies for the prompt.

use std::path::{Path, PathBuf};

use hookpoint_agent::{Agent, Error, read_text};

/// The user folder, then the project's. Where they are the same, just one.
pub fn folders(agent: &Agent) -> Vec<PathBuf> {
    let context = agent.tool_context();
    let project = agent.working_dir().join(".hookpoint");
    let is_distinct = context.user_dir() != Some(&context.resolve(&project));
    context.user_dir().map(Path::to_owned).into_iter().chain(is_distinct.then_some(project)).collect()
}

/// As [`read_text`], but a project cannot link to a file elsewhere and so have it sent to a model.
pub fn read(agent: &Agent, path: &Path) -> Result<Option<String>, Error> {
    let Ok(target) = path.canonicalize() else { return read_text(path) };
    let in_user_dir = |path: &Path| agent.tool_context().user_dir().is_some_and(|user_dir| path.starts_with(user_dir));
    if in_user_dir(path) || (target.starts_with(agent.working_dir()) && !in_user_dir(&target)) {
        return read_text(path);
    }
    Err(Error::Config(format!("{}: it is a link that leads out of the project; copy the file instead", path.display())))
}

/// The `AGENTS.md` files that exist, from the least to the most particular.
pub fn rule_files(agent: &Agent) -> Vec<PathBuf> {
    let mut folders = folders(agent);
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
