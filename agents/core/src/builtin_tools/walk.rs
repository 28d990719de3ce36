use std::path::Path;
use std::sync::Arc;

use ignore::WalkBuilder;

use crate::tool::{PathFilter, Visibility};

/// The filter of the call that is running. Take it before the work moves to another thread.
pub(super) fn filter() -> Arc<PathFilter> {
    hookpoint::provided().unwrap_or_else(|| Arc::new(PathFilter::new(|_| Visibility::Readable)))
}

/// A sorted walk that follows no links, and leaves out `.git`, what git ignores and what `filter` hides.
///
/// It leaves out the user folder too, since permission to read `root` does not cover that folder.
pub(super) fn walk(root: &Path, user_dir: Option<&Path>, filter: Arc<PathFilter>) -> WalkBuilder {
    let user_dir = user_dir.map(Path::to_owned);
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false)
        // Inside a repository, git reads no `.gitignore` from above its top.
        .require_git(root.ancestors().any(|folder| folder.join(".git").exists()))
        .filter_entry(move |entry| {
            entry.file_name() != ".git"
                && Some(entry.path()) != user_dir.as_deref()
                && filter.visibility(entry.path()) != Visibility::Hidden
        })
        .sort_by_file_name(Ord::cmp);
    walk
}

/// Returns `path` relative to `folder`. A leading `~` becomes `./~`, so that it is not taken for the home folder.
pub(super) fn name_from(folder: &Path, path: &Path) -> String {
    let name = path.strip_prefix(folder).unwrap_or(path);
    format!("{}{}", if name.starts_with("~") { "./" } else { "" }, name.display())
}
