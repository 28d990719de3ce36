//! The date and the git branch that the model is told about.

use std::path::Path;

use hookpoint_agent::Agent;
use hookpoint_agent::files::read_text;
use serde::{Deserialize, Serialize};

/// The session state key for the environment in the system prompt.
/// The value never changes during a session, so that providers' prompt caches stay valid.
pub const FIRST_KEY: &str = "hookpoint_extensions.first_environment";
/// The session state key for the environment that the latest note told the model about.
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

/// Reads the current branch from git's files.
/// Running git could run any program that the repository's configuration names.
fn branch(folder: &Path) -> Option<String> {
    let mut git = folder.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists())?;
    // In a worktree or a submodule, `.git` is a file that holds the path of the real folder.
    if let Ok(Some(text)) = read_text(&git) {
        git.set_file_name("");
        git.push(text.strip_prefix("gitdir:")?.trim());
    }
    let head = read_text(&git.join("HEAD")).ok()??;
    let name = head.lines().next()?.strip_prefix("ref: refs/heads/")?;
    (name != ".invalid" && !name.contains(' ')).then(|| format!("{name:.200}"))
}
