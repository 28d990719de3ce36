use std::path::Path;

use ignore::WalkBuilder;

/// A sorted walk that follows no links, and leaves out `.git` and what git ignores.
///
/// It leaves out the user folder too, since permission to read `root` does not cover that folder.
pub(super) fn walk(root: &Path, user_dir: Option<&Path>) -> WalkBuilder {
    let user_dir = user_dir.map(Path::to_owned);
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false)
        // Inside a repository, git reads no `.gitignore` from above its top.
        .require_git(root.ancestors().any(|folder| folder.join(".git").exists()))
        .filter_entry(move |entry| entry.file_name() != ".git" && Some(entry.path()) != user_dir.as_deref())
        .sort_by_file_name(Ord::cmp);
    walk
}

/// Returns `path` relative to `folder`. A leading `~` becomes `./~`, so that it is not taken for the home folder.
pub(super) fn name_from(folder: &Path, path: &Path) -> String {
    let name = path.strip_prefix(folder).unwrap_or(path);
    format!("{}{}", if name.starts_with("~") { "./" } else { "" }, name.display())
}
