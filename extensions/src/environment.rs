//! The date and the git branch, as the model is told of them.

use std::path::Path;

use hookpoint_agent::{Agent, read_text};
use serde::{Deserialize, Serialize};

/// What the system prompt says. It stays as the session began, so that providers' caches hold.
pub const FIRST_KEY: &str = "hookpoint_extensions.first_environment";
/// What a note has said since.
pub const LATEST_KEY: &str = "hookpoint_extensions.latest_environment";

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Environment {
    pub date: String,
    pub branch: Option<String>,
}

impl Environment {
    pub fn now(agent: &Agent) -> Self {
        let date =
            jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d").to_string();
        Self { date, branch: branch(agent.working_dir()) }
    }
}

/// Read from git's files, since running git would run whatever the repository's configuration names.
fn branch(folder: &Path) -> Option<String> {
    let mut git = folder.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists())?;
    // In a worktree or a submodule it is a file that says where the folder is.
    if let Ok(Some(text)) = read_text(&git) {
        git.set_file_name("");
        git.push(text.strip_prefix("gitdir:")?.trim());
    }
    let head = read_text(&git.join("HEAD")).ok()??;
    let name = head.lines().next()?.strip_prefix("ref: refs/heads/")?;
    (name != ".invalid" && !name.contains(' ')).then(|| format!("{name:.200}"))
}
