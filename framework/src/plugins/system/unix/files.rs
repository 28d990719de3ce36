//! Files and folders.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use fs4::{FileExt, TryLockError};
use rustix::fs::OFlags;
use rustix::process::geteuid;
use tempfile::{NamedTempFile, TempDir};

pub fn is_link(metadata: &Metadata) -> bool {
    metadata.is_symlink()
}

/// The execute bit that a digest covers.
pub fn has_execute_bit(metadata: &Metadata, _bytes: &[u8]) -> bool {
    metadata.permissions().mode() & 0o111 != 0
}

/// Opens a file without waiting, as one would for a pipe.
pub fn open_to_read(path: &Path, follows_link: bool) -> io::Result<File> {
    open(path, if follows_link { OFlags::NONBLOCK } else { OFlags::NONBLOCK | OFlags::NOFOLLOW })
}

fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(flags.bits().cast_signed()).open(path)
}

/// Creates a file of a private copy.
pub fn create_copy(path: &Path, is_executable: bool) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(if is_executable { 0o500 } else { 0o400 }).open(path)
}

/// Creates a file that its user may edit.
pub fn create_file(path: &Path, is_executable: bool) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(if is_executable { 0o755 } else { 0o644 }).open(path)
}

/// Makes two folders trade places in one step, and returns whether the system could.
pub fn exchange(one: &Path, other: &Path) -> bool {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    return rustix::fs::renameat_with(rustix::fs::CWD, one, rustix::fs::CWD, other, rustix::fs::RenameFlags::EXCHANGE)
        .is_ok();
    #[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
    {
        let _ = (one, other);
        false
    }
}

/// Waits until what was written to a file is on the disk.
pub fn flush(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Creates a folder, and those above it, for this user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Puts `file` in the place of `path`, in one step.
pub fn replace(path: &Path, file: NamedTempFile) -> io::Result<()> {
    file.persist(path)?;
    Ok(())
}

/// The targets of links in `folder` that a watcher of `folder` would miss. Here it follows links by itself.
pub fn unwatched_targets(_folder: &Path) -> Vec<PathBuf> {
    Vec::new()
}

/// Creates a temporary folder for this user alone, which counts as in use while the file is open.
pub fn create_held_folder(prefix: &str) -> io::Result<(TempDir, File)> {
    loop {
        let folder = tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir()?;
        // Until the folder is locked, another process may take it for abandoned and remove it.
        let lock = match open_folder(folder.path()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened?,
        };
        // Where the file system has no locks, no other process gets one either, so the folder is safe.
        let is_taken = matches!(FileExt::try_lock(&lock), Err(TryLockError::WouldBlock));
        if !is_taken && folder.path().try_exists()? {
            return Ok((folder, lock));
        }
    }
}

/// Removes a folder from [`create_held_folder`], unless it is in use.
pub fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    remove_if_abandoned_by(geteuid().as_raw(), path)
}

fn remove_if_abandoned_by(user: u32, path: &Path) -> io::Result<()> {
    let folder = open_folder(path)?;
    let is_abandoned = folder.metadata()?.uid() == user && FileExt::try_lock(&folder).is_ok();
    if is_abandoned { fs::remove_dir_all(path) } else { Ok(()) }
}

fn open_folder(path: &Path) -> io::Result<File> {
    open(path, OFlags::DIRECTORY | OFlags::NOFOLLOW)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_users_folder_stays() {
        let (folder, user) = (TempDir::new().unwrap(), geteuid().as_raw());
        remove_if_abandoned_by(user + 1, folder.path()).unwrap();
        assert!(folder.path().exists());
        remove_if_abandoned_by(user, folder.path()).unwrap();
        assert!(!folder.path().exists());
    }
}
