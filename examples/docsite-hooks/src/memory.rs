use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use docsite::{Error, Storage};

pub type Files = BTreeMap<PathBuf, String>;

/// A storage in memory. Its clones share their files.
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<Files>>);

impl Memory {
    pub fn files(&self) -> MutexGuard<'_, Files> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage for Memory {
    fn read(&self, path: &Path) -> Result<String, Error> {
        self.files().get(path).cloned().ok_or(Error::Missing)
    }

    fn write(&self, path: &Path, text: &str) -> Result<(), Error> {
        self.files().insert(path.to_owned(), text.to_owned());
        Ok(())
    }
}
