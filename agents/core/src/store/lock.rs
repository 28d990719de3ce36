//! Locks between processes. The system frees one when its holder dies, and no child inherits it.

use std::fs::{self, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::private;

#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    _file: Handle,
}

impl Lock {
    /// Returns `None` if someone else holds it.
    pub fn acquire(path: &Path) -> io::Result<Option<Self>> {
        path.parent().map(private::create_folder).transpose()?;
        let file = private::file().create(true).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        // If a holder removed the file after we opened it, our lock keeps nobody out.
        let file = Handle::from_file(file)?;
        match Handle::from_path(path) {
            Ok(current) => Ok((current == file).then(|| Self { path: path.to_owned(), _file: file })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Removing the file is only for tidiness: a file that stays behind is unlocked, and the next holder uses it.
        let _ = fs::remove_file(&self.path);
    }
}
