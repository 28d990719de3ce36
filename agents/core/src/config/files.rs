//! The folders and files that users keep.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{self, Path, PathBuf};

use crate::types::Error;

const LARGEST_FILE: u64 = 1 << 20;
pub(crate) const STORE_FILE_NAME: &str = "hookpoint.db";

/// Returns the user folder: `$HOOKPOINT_HOME`, or else `.hookpoint` in the home folder. It need not exist.
pub fn user_dir() -> Result<PathBuf, Error> {
    let given = env::var_os("HOOKPOINT_HOME").filter(|folder| !folder.is_empty()).map(expand_home);
    let folder = given.or_else(|| Some(env::home_dir()?.join(".hookpoint")));
    folder
        .and_then(|folder| path::absolute(folder).ok())
        .ok_or_else(|| Error::Config("there is no home folder: set HOOKPOINT_HOME".to_owned()))
}

/// Replaces a leading `~` in `path` with the home folder. As in a shell, `./~` is an ordinary name.
pub fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.iter().chain(rest).collect()));
    in_home.unwrap_or_else(|| path.to_owned())
}

/// Reads a file that a user wrote, of at most 1 MiB, without its BOM and with `\n` line ends.
///
/// Returns `None` if there is no such file. An error names the file.
pub fn read_text(path: &Path) -> Result<Option<String>, Error> {
    match decode(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Error::Config(format!("{}: {error}", path.display()))),
    }
}

fn decode(path: &Path) -> io::Result<String> {
    // Opening a named pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        _ => Err(io::Error::other("it is not UTF-8 text")),
    }
}
