//! Finding and reading the files that the user and the project keep for the agent.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::ToolContext;
use crate::config::{expand_home, get_settings_for_prompt, is_home, read_text};
use crate::types::Error;

const MOST_ENTRIES: usize = 10_000;

impl ToolContext {
    /// Returns the user folder and then the project's `.hookpoint/`, or just one if they are the same. Neither need
    /// exist.
    pub fn config_dirs(&self) -> Vec<PathBuf> {
        let project = self.project_root().join(".hookpoint");
        let is_distinct = self.user_dir() != Some(&self.resolve(&project));
        self.user_dir().map(Path::to_owned).into_iter().chain(is_distinct.then_some(project)).collect()
    }

    /// Lists the entries of `folder`, sorted and without dot-files. A missing folder counts as empty, and a folder with
    /// more than 10,000 entries is an error.
    pub fn list_config(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let listed = fs::read_dir(folder)
            .and_then(|entries| entries.take(MOST_ENTRIES + 1).map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = match listed {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
            listed => listed.map_err(|error| Error::Config(format!("{}: {error}", folder.display())))?,
        };
        if paths.len() > MOST_ENTRIES {
            return Err(Error::Config(format!("{}: it has more than {MOST_ENTRIES} entries", folder.display())));
        }
        paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
        paths.sort();
        Ok(paths)
    }

    /// Reads a file that a user wrote, of at most 1 MiB, without its BOM and with `\n` line ends.
    ///
    /// Returns `None` if there is no such file. An error names the file. A project's file must not be a link that leads
    /// out of the project, or the project could have any file sent to a model.
    pub fn read_config(&self, path: &Path) -> Result<Option<String>, Error> {
        let Ok(target) = path.canonicalize() else { return read_text(path) };
        let in_user_dir = |path: &Path| self.user_dir().is_some_and(|user_dir| path.starts_with(user_dir));
        if in_user_dir(path) || (target.starts_with(self.project_root()) && !in_user_dir(&target)) {
            return read_text(path);
        }
        let cause = "it is a link that leads out of the project; copy the file instead";
        Err(Error::Config(format!("{}: {cause}", path.display())))
    }
}

/// The `.claude/` folders that are in use: the user's, and then the project's. Neither need exist.
pub fn claude_dirs(context: &ToolContext) -> [Option<PathBuf>; 2] {
    let reads_users = context.user_dir().is_some() && get_settings_for_prompt().read_claude_home;
    let root = context.project_root();
    [reads_users.then(|| expand_home("~/.claude")), (!is_home(root)).then(|| root.join(".claude"))]
}
