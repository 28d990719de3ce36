//! Finds the root folder of a project.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use same_file::is_same_file;

/// The nearest folder, from `working_dir` up, that has `.hookpoint/` or `.git`. Failing that, `working_dir`.
pub fn project_root(working_dir: &Path, user_dir: Option<&Path>) -> PathBuf {
    let working_dir = working_dir.canonicalize().unwrap_or_else(|_| working_dir.to_owned());
    let owner = |path: &Path| path.symlink_metadata().map(|metadata| metadata.uid()).ok();
    // Check the owner: anyone can create `/tmp/.git`, and would then set the rules for every run under `/tmp`.
    let is_ours = |mark: &Path| {
        owner(mark).is_some_and(|it| it == rustix::process::geteuid().as_raw() || Some(it) == owner(&working_dir))
    };
    let is_root = |folder: &&Path| {
        let ours = folder.join(".hookpoint");
        let is_user_dir = || is_home(folder) || user_dir.is_some_and(|it| is_same_file(it, &ours).unwrap_or(false));
        is_ours(&folder.join(".git")) || (is_ours(&ours) && !is_user_dir())
    };
    working_dir.ancestors().find(is_root).unwrap_or(&working_dir).to_owned()
}

/// Whether `folder` is the home folder. There, `.claude/` and the like belong to the user and not to a project.
pub fn is_home(folder: &Path) -> bool {
    env::home_dir().is_some_and(|home| is_same_file(home, folder).unwrap_or(false))
}
