//! All that differs between Unix and Windows. Both folders offer the same names, and no other file asks which system
//! it is on.

#[cfg(not(any(unix, windows)))]
compile_error!("the `plugins` feature of hookpoint needs Unix or Windows");

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

// Like `Path::canonicalize`, but without Windows' prefix `\\?\` where a path can do without, since few programs
// accept it.
pub use dunce::canonicalize;

#[cfg(unix)]
pub use self::unix::{files::*, group::Group, programs::*};
#[cfg(windows)]
pub use self::windows::{files::*, group::Group, programs::*};

/// Spells a path within a plugin as digests and messages do, with `/` between its parts.
pub fn with_slashes(path: &str) -> String {
    path.replace(MAIN_SEPARATOR, "/")
}

/// Where the path that is spelt [`with_slashes`] lies in `folder`.
pub fn place_in(folder: &Path, path: &str) -> PathBuf {
    path.split('/').fold(folder.to_owned(), |place, part| place.join(part))
}

/// Whether `bytes` begin like a script or a binary that Unix could run.
pub fn is_unix_program(bytes: &[u8]) -> bool {
    [&b"#!"[..], b"\x7fELF", b"\xcf\xfa\xed\xfe"].iter().any(|magic| bytes.starts_with(magic))
}
