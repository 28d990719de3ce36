//! Files and folders.
//!
//! Nothing here sets access rights. A new folder inherits them, and a user's profile and temporary folder are private.

use std::fs::{self, File, Metadata, OpenOptions};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use tempfile::{NamedTempFile, TempDir};
use walkdir::{DirEntry, WalkDir};

use crate::plugins::system::{canonicalize, is_unix_program};

const FILE_ATTRIBUTE_REPARSE_POINT: u32 = 0x400;
const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
/// The file in a held folder that its owner keeps open, and shares with nobody.
const HELD: &str = "used.lock";

/// Junctions and all other reparse points count as links, since any of them may lead elsewhere.
pub fn is_link(metadata: &Metadata) -> bool {
    metadata.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT != 0
}

/// The execute bit that a digest covers. Windows has none, so it is set for the files that would have it on Unix.
pub fn has_execute_bit(_metadata: &Metadata, bytes: &[u8]) -> bool {
    is_unix_program(bytes)
}

pub fn open_to_read(path: &Path, follows_link: bool) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(if follows_link { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT }).open(path)
}

/// Creates a file of a private copy. It is not read-only, since some file systems would then refuse to remove it.
pub fn create_copy(path: &Path, _is_executable: bool) -> io::Result<File> {
    File::create_new(path)
}

pub use self::create_copy as create_file;

/// Windows cannot make two folders trade places in one step.
pub fn exchange(_one: &Path, _other: &Path) -> bool {
    false
}

/// Waits until what was written to a file is on the disk.
pub fn flush(path: &Path) -> io::Result<()> {
    OpenOptions::new().write(true).open(path)?.sync_all()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Puts `file` in the place of `path`, in one step. Windows refuses that while another process reads `path`.
pub fn replace(path: &Path, mut file: NamedTempFile) -> io::Result<()> {
    for _ in 0..100 {
        match file.persist(path) {
            Err(refusal) if refusal.error.kind() == io::ErrorKind::PermissionDenied => file = refusal.file,
            outcome => return Ok(outcome.map(drop)?),
        }
        thread::sleep(Duration::from_millis(20));
    }
    file.persist(path)?;
    Ok(())
}

/// The targets of links in `folder` that a watcher of `folder` would miss. Here it follows no link.
pub fn unwatched_targets(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().flatten();
    entries.filter(DirEntry::path_is_symlink).flat_map(|link| canonicalize(link.path())).collect()
}

/// Creates a temporary folder, which counts as in use while the file is open.
pub fn create_held_folder(prefix: &str) -> io::Result<(TempDir, File)> {
    let folder = tempfile::Builder::new().prefix(prefix).tempdir()?;
    let held = OpenOptions::new().write(true).create_new(true).share_mode(0).open(folder.path().join(HELD))?;
    Ok((folder, held))
}

/// Removes a folder from [`create_held_folder`], unless it is in use.
pub fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    // This fails while the owner lives, and also before it has made the file.
    let is_abandoned = !is_link(&path.symlink_metadata()?) && File::open(path.join(HELD)).is_ok();
    if is_abandoned { fs::remove_dir_all(path) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_is_replaced_once_its_reader_has_closed_it() {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("store");
        fs::write(&path, "old").unwrap();
        let mut new = NamedTempFile::new_in(&folder).unwrap();
        new.write_all(b"new").unwrap();

        let reader = File::open(&path).unwrap();
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(50));
            drop(reader);
        });
        replace(&path, new).unwrap();
        assert_eq!(fs::read(path).unwrap(), b"new");
    }
}
