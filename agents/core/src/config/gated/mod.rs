//! The project's files that need trust because they run programs: where they are, and which scripts they run.

mod places;
mod scripts;
mod words;

use std::path::{Path, PathBuf};

pub use places::ClaudeSettings;
pub(crate) use scripts::{scripts_of_hooks, scripts_of_servers};

impl ClaudeSettings {
    /// Lists the places whose settings hold in `working_dir`, in the project at `root`. A later one takes precedence.
    pub fn places(root: &Path, working_dir: &Path) -> Vec<Self> {
        places::claude_settings_of(root, working_dir)
    }

    /// The project's files that the hooks in `text` may run, resolved. Trust in the settings covers them too.
    pub fn scripts(&self, text: &str) -> Vec<PathBuf> {
        scripts_of_hooks(text, self).into_values().collect()
    }
}
