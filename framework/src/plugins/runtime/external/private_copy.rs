//! The temporary folder that a plugin runs from, and the removal of such folders that dead processes left behind.
//!
//! A process holds a lock on each of its folders. The system frees the lock when the process dies.

use std::fs::{self, File, OpenOptions, Permissions};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::Once;
use std::{env, io};

use rustix::fs::{FlockOperation, OFlags, flock};
use rustix::io::Errno;
use rustix::process::geteuid;
use tempfile::TempDir;

/// Release 0.1.0 took no locks, so its folders may be in use. Their names lack `copy-`, so this prefix excludes them.
const PREFIX: &str = "hookpoint-plugin-copy-";

pub struct PrivateCopy {
    folder: TempDir,
    _lock: File,
}

impl PrivateCopy {
    /// Creates an empty folder. The first call in a process also removes the folders that dead processes left.
    pub fn new() -> io::Result<Self> {
        static CLEARED: Once = Once::new();
        CLEARED.call_once(clear_abandoned);
        loop {
            let folder =
                tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir()?;
            // Until the folder is locked, another process may take it for abandoned and remove it.
            let lock = match open_folder(folder.path()) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            // Where the file system has no locks, no other process gets one either, so the folder is safe.
            let is_taken = try_lock(&lock) == Err(Errno::WOULDBLOCK);
            if !is_taken && folder.path().try_exists()? {
                return Ok(Self { folder, _lock: lock });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn open_folder(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags((OFlags::DIRECTORY | OFlags::NOFOLLOW).bits().cast_signed()).open(path)
}

fn try_lock(folder: &File) -> Result<(), Errno> {
    flock(folder, FlockOperation::NonBlockingLockExclusive)
}

fn clear_abandoned() {
    let entries = fs::read_dir(env::temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        // This is only clean-up, so errors are ignored.
        let _ = remove_if_abandoned(&entry.path(), geteuid().as_raw());
    }
}

fn remove_if_abandoned(path: &Path, user: u32) -> io::Result<()> {
    let folder = open_folder(path)?;
    if folder.metadata()?.uid() == user && try_lock(&folder).is_ok() { fs::remove_dir_all(path) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_users_folder_stays() {
        let (folder, user) = (TempDir::new().unwrap(), geteuid().as_raw());
        remove_if_abandoned(folder.path(), user + 1).unwrap();
        assert!(folder.path().exists());
        remove_if_abandoned(folder.path(), user).unwrap();
        assert!(!folder.path().exists());
    }
}
