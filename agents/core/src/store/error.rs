//! Why the store failed.

use std::io;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::types::Error;

/// The cause of an [`Error::Store`].
#[derive(Debug, thiserror::Error)]
pub(super) enum StoreError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("unreadable JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("{0}")]
    Unusable(String),
}

impl StoreError {
    pub fn into_error(self, action: &str, path: &Path) -> Error {
        // SQLite reports a quota, and a full disk under its side files, as a bare I/O error.
        let is_vague =
            matches!(&self, Self::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::SystemIoFailure));
        let hint = if is_vague { "; the disk may be full" } else { "" };
        Error::Store(format!("{}: cannot {action}: {self}{hint}", path.display()))
    }
}
