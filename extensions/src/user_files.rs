//! Files that the user or the project supplies for the prompt.

use std::path::{Path, PathBuf};

use hookpoint_agent::{AgentLink, Error, ToolContext};

use crate::permissions::Policy;

/// Reads a file as [`ToolContext::read_config`] does, but refuses a link to a file that the model may not read unasked.
pub fn read(context: &ToolContext, path: &Path) -> Result<Option<String>, Error> {
    let is_users = context.user_dir().is_some_and(|folder| path.starts_with(folder));
    let target = context.resolve(path);
    if !is_users && target != path && target.starts_with(context.project_root()) && is_hidden(context, &target) {
        return Err(Error::Config(format!("{}: it is a link to {}, and {HIDDEN}", path.display(), target.display())));
    }
    context.read_config(path)
}

/// Why a file that [`is_hidden`] is not read.
pub const HIDDEN: &str = "reading that is denied or needs approval";

/// Whether the permission rules keep the resolved path `target` from being read without a question.
pub fn is_hidden(context: &ToolContext, target: &Path) -> bool {
    let plugins = AgentLink::current().ok().and_then(|link| link.plugins());
    Policy::load(context, plugins.as_deref()).hides(target)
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
