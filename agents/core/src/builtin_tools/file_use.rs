//! Which version of a file a tool has read or replaced. What may follow from that is up to extensions.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::edit::MAX_FILE_BYTES;
use crate::tool::ToolContext;

/// How much of a file is searched for a NUL byte, to tell whether it is text.
const SAMPLE_BYTES: u64 = 64 * 1024;

/// Tells one content of a file from another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileVersion(String);

impl FileVersion {
    /// The version of a file that holds `content`.
    pub fn of_content(content: &[u8]) -> Self {
        Self::of_digest(Sha256::new_with_prefix(content))
    }

    /// Stands in for the hash of what is too large to hash at every call, or has no content.
    pub(super) fn of_metadata(metadata: &Metadata) -> Self {
        Self(format!("{}-{}-{}.{}", metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
    }

    pub(super) fn of_file(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES as u64 {
            return Ok(Self::of_metadata(&metadata));
        }
        let mut digest = Sha256::new();
        io::copy(&mut File::open(path)?.take(MAX_FILE_BYTES as u64 + 1), &mut digest)?;
        Ok(Self::of_digest(digest))
    }

    fn of_digest(digest: Sha256) -> Self {
        Self(format!("{:.32x}", digest.finalize()))
    }
}

/// A regular file that is not empty, as it is now.
#[derive(Debug)]
#[non_exhaustive]
pub struct FileNow {
    /// Its version.
    pub version: FileVersion,
    /// Whether `read_file` can show its start as text.
    pub is_text: bool,
}

/// What a file tool has done.
#[derive(Debug)]
#[non_exhaustive]
pub enum FileUse {
    /// It has shown the model some lines of a text file.
    #[non_exhaustive]
    Read {
        /// The file, resolved.
        path: PathBuf,
        /// The version that the lines are from.
        version: FileVersion,
        /// The lines that were shown whole, counting from 0.
        lines: std::ops::Range<usize>,
        /// Whether no text follows those lines.
        reaches_end: bool,
    },
    /// It has written a file.
    #[non_exhaustive]
    Wrote {
        /// The file, resolved.
        path: PathBuf,
        /// The version in which text was replaced, or `None` if the model gave all of the content.
        based_on: Option<FileVersion>,
        /// What the file holds now.
        content: Vec<u8>,
    },
}

impl FileUse {
    /// Takes the record of what the file tool that last succeeded has done. Only the first caller gets it.
    pub fn take(context: &ToolContext) -> Option<Self> {
        context.with_state(Option::<Self>::take)
    }

    pub(super) fn record(context: &ToolContext, file_use: Option<Self>) {
        context.with_state(|latest: &mut Option<Self>| *latest = file_use);
    }
}

impl FileNow {
    /// Looks at the resolved `path`. Returns `None` if there is no content that an edit could destroy.
    pub fn of(context: &ToolContext, path: &Path) -> io::Result<Option<Self>> {
        if context.is_store(path) || !path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
            return Ok(None);
        }
        let mut sample = Vec::new();
        File::open(path)?.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        Ok(Some(Self { version: FileVersion::of_file(path)?, is_text: !sample.contains(&0) }))
    }
}
