//! What was typed, in `history-v1.txt`: one entry a line, oldest first, with `<\n>` for a line end.

use std::fs::{self, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use reedline::{FileBackedHistory, History, HistoryItem, SearchDirection, SearchQuery};

use crate::terminal::{self, masked};

const MOST_ENTRIES: usize = 1000;
const LARGEST_ENTRY: usize = 16 << 10;
const OWNER_ONLY: u32 = 0o600;

/// The history on disk, in which API keys are masked. The editor has its own list, with entries as they were typed.
pub struct HistoryFile {
    path: PathBuf,
    has_failed: bool,
}

impl HistoryFile {
    pub fn new(user_dir: &Path) -> Self {
        Self { path: user_dir.join("history-v1.txt"), has_failed: false }
    }

    /// Loads an in-memory copy of the history, which is never written back.
    pub fn load(&mut self) -> FileBackedHistory {
        let mut copy = FileBackedHistory::default();
        self.with_file(|file| {
            let entries = file.search(SearchQuery::everything(SearchDirection::Forward, None));
            entries
                .and_then(|all| all.into_iter().try_for_each(|entry| copy.save(entry).map(drop)))
                .map_err(io::Error::other)
        });
        copy
    }

    pub fn add(&mut self, entry: &str) {
        if entry.len() <= LARGEST_ENTRY {
            self.with_file(|file| {
                file.save(HistoryItem::from_command_line(masked(entry.to_owned()))).map_err(io::Error::other)?;
                // `sync` locks the file, and keeps the entries that other processes have added.
                file.sync()
            });
        }
    }

    /// Runs `work` on the file. The first failure is reported, and after that the file is left alone.
    fn with_file(&mut self, work: impl FnOnce(&mut FileBackedHistory) -> io::Result<()>) {
        if !self.has_failed
            && let Err(error) = self.open().and_then(|mut file| work(&mut file))
        {
            self.has_failed = true;
            terminal::print_aside(&format!("warning: {}: {error}; what you type is not saved", self.path.display()));
        }
    }

    fn open(&self) -> io::Result<FileBackedHistory> {
        let file = OpenOptions::new().create(true).append(true).mode(OWNER_ONLY).open(&self.path)?;
        let metadata = file.metadata()?;
        // Change only a regular file's mode. A user who wants no history links the path to /dev/null.
        if metadata.is_file() && metadata.permissions().mode() & 0o077 != 0 {
            fs::set_permissions(&self.path, Permissions::from_mode(OWNER_ONLY))?;
        }
        FileBackedHistory::with_file(MOST_ENTRIES, self.path.clone()).map_err(io::Error::other)
    }
}
