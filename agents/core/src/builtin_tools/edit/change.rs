use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;

use super::keys;
use super::shown::Basis;
use crate::builtin_tools::{FileUse, FileVersion};
use crate::config::Secrets;
use crate::config::staging::Staging;

pub(in crate::builtin_tools) const MAX_FILE_BYTES: usize = 8 << 20;
const TOO_LARGE: &str = "larger than 8 MiB";
const BOM: &[u8] = "\u{feff}".as_bytes();
const NOT_UTF8: &str = "it has bytes that are not UTF-8, which you see as `\u{fffd}` and cannot write back; use \
    `replace_in_file` on the text around them, and leave `\u{fffd}` out";

/// The time limit for computing a diff. Past it, the diff is still correct but may be longer than necessary.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// A change to one file, worked out in full before anything is written.
pub(super) struct Change {
    path: PathBuf,
    before: Option<Existing>,
    after: Option<Vec<u8>>,
    /// Whether `after` is the old text with pieces replaced, and not a text that the model gave whole.
    is_partial: bool,
}

struct Existing {
    metadata: Metadata,
    version: FileVersion,
    /// The file's content, or else why it has no editable text, such as "a symbolic link".
    text: Result<Vec<u8>, &'static str>,
}

impl Change {
    pub fn create(path: PathBuf, mut content: Vec<u8>, overwrite: bool, secrets: &Secrets) -> io::Result<Self> {
        let before = match Existing::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Ok(_) if !overwrite => return Err(io::Error::other("it exists; set `overwrite` to replace it")),
            other => Some(other?),
        };
        if let Some(Existing { text: Ok(old), .. }) = &before {
            if str::from_utf8(old).is_err() {
                return Err(io::Error::other(NOT_UTF8));
            }
            // The model is never shown a byte order mark, so it cannot mean to remove one.
            if old.starts_with(BOM) && !content.starts_with(BOM) {
                content = [BOM, &content[..]].concat();
            }
            content = keys::restore(old, content, secrets);
            keys::check_kept(old, &content, secrets).map_err(|fault| io::Error::other(format!("`content` {fault}")))?;
        }
        Self::write(path, before, content)
    }

    pub fn edit(path: PathBuf, edit: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) -> io::Result<Self> {
        let before = Existing::read(&path)?;
        let text = before.text.as_ref().map_err(|what| io::Error::other(format!("it is {what}")))?;
        let mut content = text.clone();
        let is_utf8 = str::from_utf8(text).is_ok();
        edit(&mut content).map_err(|fault| {
            io::Error::other(if is_utf8 { fault } else { format!("{fault}. Note that {NOT_UTF8}") })
        })?;
        if !is_utf8 && count_stand_ins(&content) > count_stand_ins(text) {
            return Err(io::Error::other(NOT_UTF8));
        }
        if content == *text {
            return Err(io::Error::other("the edit would leave it as it is"));
        }
        Ok(Self { is_partial: true, ..Self::write(path, Some(before), content)? })
    }

    pub fn delete(path: PathBuf) -> io::Result<Self> {
        Ok(Self { before: Some(Existing::read(&path)?), after: None, is_partial: false, path })
    }

    fn write(path: PathBuf, before: Option<Existing>, content: Vec<u8>) -> io::Result<Self> {
        match &before {
            _ if content.len() > MAX_FILE_BYTES => Err(io::Error::other(format!("it would be {TOO_LARGE}"))),
            // A resolved path is still a link only if the chain of links is a cycle or too long.
            Some(old) if old.metadata.is_symlink() => Err(io::Error::other("it leads through too many links")),
            // The file is replaced by a rename, which would ignore its permissions.
            Some(old) if old.metadata.permissions().readonly() => Err(io::Error::other("it is read-only")),
            _ => Ok(Self { path, before, after: Some(content), is_partial: false }),
        }
    }

    pub fn basis(&self) -> Basis {
        Basis { path: self.path.clone(), version: self.before.as_ref().map(|old| old.version.clone()) }
    }

    pub fn make(&self, staging: &Staging) -> io::Result<()> {
        let old = self.before.as_ref().map(|old| &old.metadata);
        match &self.after {
            Some(content) => staging.write(&self.path, content, old),
            None => staging.remove(&self.path, old.ok_or(ErrorKind::NotFound)?),
        }
    }

    pub fn into_file_use(self) -> Option<FileUse> {
        let based_on = self.before.filter(|_| self.is_partial).map(|old| old.version);
        Some(FileUse::Wrote { path: self.path, based_on, content: self.after? })
    }

    /// A unified diff, in which the file is called `name`.
    pub fn diff(&self, name: &str, secrets: &Secrets) -> String {
        let side = |exists| if exists { name } else { "/dev/null" };
        let mut diff = format!("--- {}\n+++ {}\n", side(self.before.is_some()), side(self.after.is_some()));
        let old = match self.before.as_ref().map(|old| &old.text) {
            Some(Ok(text)) => String::from_utf8_lossy(text),
            Some(Err(what)) => {
                diff += &format!("[The old file is {what}, and is not shown.]\n");
                "".into()
            }
            None => "".into(),
        };
        let new = String::from_utf8_lossy(self.after.as_deref().unwrap_or_default());
        // Once the diff is masked all keys look alike, so a changed key has to be pointed out.
        if keys::keys_in(old.as_bytes(), secrets) != keys::keys_in(new.as_bytes(), secrets) {
            diff += "[This adds, removes or replaces an API key.]\n";
        }
        diff + &TextDiff::configure().timeout(DIFF_TIME).diff_lines(&*old, &*new).unified_diff().to_string()
    }
}

impl Existing {
    fn read(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        if metadata.is_symlink() {
            return Ok(Self { version: FileVersion::of_metadata(&metadata), metadata, text: Err("a symbolic link") });
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let version = match bytes.len() {
            ..=MAX_FILE_BYTES => FileVersion::of_content(&bytes),
            _ => FileVersion::of_metadata(&metadata),
        };
        let text = match bytes {
            _ if bytes.len() > MAX_FILE_BYTES => Err(TOO_LARGE),
            _ if bytes.contains(&0) => Err("binary or UTF-16"),
            _ => Ok(bytes),
        };
        Ok(Self { metadata, version, text })
    }
}

/// Counts the characters that `read_file` also shows in place of bytes that are not UTF-8.
fn count_stand_ins(text: &[u8]) -> usize {
    memchr::memmem::find_iter(text, "\u{fffd}").count()
}

/// Returns the text of a file, if the tools could edit it.
pub(super) fn editable_text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&Existing::read(path).ok()?.text.ok()?).into_owned())
}
