use std::io;
use std::path::Path;
use std::sync::Arc;

use ignore::DirEntry;
use schemars::JsonSchema;
use serde::Deserialize;

use super::unblock;
use super::walk::{filter, name_from, walk};
use crate::tool::{Access, PathFilter, Tool, ToolContext};
use crate::types::Error;

const MAX_ENTRIES: usize = 1000;

/// Lists the files in a folder, except those that git ignores.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ListFiles {
    /// The folder's path.
    directory: String,
    /// Whether to list the folders inside it too.
    recursive: bool,
}

impl Default for ListFiles {
    fn default() -> Self {
        Self { directory: ".".to_owned(), recursive: true }
    }
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";

    fn accesses(&self, context: &ToolContext) -> Vec<Access> {
        vec![Access::Read(context.resolve(&self.directory))]
    }

    async fn run(self, context: &ToolContext) -> Result<String, Error> {
        let (root, context, filter) = (context.resolve(&self.directory), context.clone(), filter());
        unblock(move || list(&root, self.recursive, context.user_dir(), filter))
            .await?
            .map_err(|error| Error::Tool(format!("cannot list `{}`: {error}", self.directory)))
    }
}

fn list(root: &Path, recursive: bool, user_dir: Option<&Path>, filter: Arc<PathFilter>) -> io::Result<String> {
    // Fail if `root` is a file, which the walk would treat as a folder with one entry.
    root.read_dir()?;
    let walk = walk(root, user_dir, filter).max_depth((!recursive).then_some(1)).build();
    let mut entries = walk.filter_map(|entry| match entry {
        Ok(entry) => (entry.depth() > 0).then(|| describe(&entry, root)),
        Err(error) => Some(format!("[Skipped: {error}]")),
    });
    let mut lines = Vec::from_iter(entries.by_ref().take(MAX_ENTRIES));
    if lines.is_empty() {
        lines.push("[No files.]".to_owned());
    } else if entries.next().is_some() {
        lines.push(format!("[Cut at {MAX_ENTRIES} entries. List a smaller folder.]"));
    }
    Ok(lines.join("\n"))
}

fn describe(entry: &DirEntry, root: &Path) -> String {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    format!("{}{}", name_from(root, entry.path()), if is_folder { "/" } else { "" })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_listing_is_sorted_and_leaves_out_what_git_ignores() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        for file in ["src/b.rs", "src/a.rs", "target/out", ".git/HEAD", ".gitignore"] {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), "target").unwrap();
        }
        assert_eq!(list(root, true, None, filter()).unwrap(), ".gitignore\nsrc/\nsrc/a.rs\nsrc/b.rs");
        assert_eq!(list(root, false, None, filter()).unwrap(), ".gitignore\nsrc/");
        assert!(list(&root.join("src/a.rs"), true, None, filter()).is_err());
    }

    #[test]
    fn an_empty_listing_and_a_cut_one_say_so() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(list(folder.path(), true, None, filter()).unwrap(), "[No files.]");
        for n in 0..=MAX_ENTRIES {
            fs::write(folder.path().join(format!("{n:04}")), "").unwrap();
        }
        let listing = list(folder.path(), true, None, filter()).unwrap();
        assert!(listing.ends_with("\n0999\n[Cut at 1000 entries. List a smaller folder.]"));
    }
}
