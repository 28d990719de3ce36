//! Locks between processes. The system frees one when its holder dies, and no child inherits it.

use std::fs::{self, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use same_file::Handle;

use super::private;

#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    _file: Handle,
}

impl Lock {
    /// Returns `None` if someone else still holds it after `patience`.
    pub fn acquire(path: &Path, patience: Duration) -> io::Result<Option<Self>> {
        let deadline = Instant::now() + patience;
        path.parent().map(private::create_folder).transpose()?;
        loop {
            let lock = Self::attempt(path)?;
            if lock.is_some() || Instant::now() >= deadline {
                return Ok(lock);
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    fn attempt(path: &Path) -> io::Result<Option<Self>> {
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
        // Only tidiness: a file that stays behind is unlocked, and the next holder uses it.
        let _ = fs::remove_file(&self.path);
    }
}
