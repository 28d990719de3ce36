//! The folders that a command changes or copies as a whole, and what is in them.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::request::Touched;
use super::shell::Reach;

/// How many files and folders are looked at for one call.
pub const MOST_ENTRIES: usize = if cfg!(test) { 200 } else { 200_000 };

pub struct Tree {
    pub folder: Touched,
    pub reach: Reach,
    entries: OnceLock<Entries>,
}

pub struct Entries {
    pub paths: Vec<PathBuf>,
    pub is_complete: bool,
}

impl Tree {
    pub fn new(folder: Touched, reach: Reach) -> Self {
        Self { folder, reach, entries: OnceLock::new() }
    }

    /// What the command may touch in the folder. `listed` counts the entries of all the call's trees.
    pub fn entries(&self, listed: &AtomicUsize) -> &Entries {
        self.entries.get_or_init(|| {
            let has_room = || listed.fetch_add(1, Ordering::Relaxed) < MOST_ENTRIES;
            let mut paths = Vec::new();
            let is_complete = has_room() && self.list(&mut paths, has_room).is_some();
            Entries { paths, is_complete }
        })
    }

    /// Returns `None` if it runs out of room. Links are not followed.
    fn list(&self, paths: &mut Vec<PathBuf>, has_room: impl Fn() -> bool) -> Option<()> {
        let (top, mut folders) = (&self.folder.path, Vec::new());
        let mut add = |path: PathBuf, is_folder: bool, folders: &mut Vec<PathBuf>| {
            folders.extend(is_folder.then(|| path.clone()));
            has_room().then(|| paths.push(path))
        };
        match listed_by_git(top, self.reach) {
            Some(names) => {
                for name in names.split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
                    add(top.join(OsStr::from_bytes(name)), name.ends_with(b"/"), &mut folders)?;
                }
            }
            None => folders.push(top.clone()),
        }
        while let Some(folder) = folders.pop() {
            // The command cannot look into a folder that is unreadable here either.
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                add(entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()), &mut folders)?;
            }
        }
        Some(())
    }
}

/// Asks git which files are within reach, so that an ignored `.env` does not stop `git restore .`.
fn listed_by_git(folder: &Path, reach: Reach) -> Option<Vec<u8>> {
    let options: &[&str] = match reach {
        Reach::All => return None,
        Reach::Unignored => &["--cached", "--others", "--exclude-standard"],
        Reach::Untracked => &["--others", "--exclude-standard"],
        Reach::UntrackedOrIgnored => &["--others"],
    };
    let mut git = Command::new("git");
    // Nothing is approved yet, so the repository's configuration must start no monitor and no transport.
    git.env("GIT_ALLOW_PROTOCOL", "").args(["-c", "core.fsmonitor=", "-C"]).arg(folder);
    let output = git.args(["ls-files", "-z"]).args(options).output().ok()?;
    output.status.success().then_some(output.stdout)
}
