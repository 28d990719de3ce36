use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;

const MAX_FILE_BYTES: usize = 8 << 20;
const TOO_LARGE: &str = "larger than 8 MiB";

/// After this, the diff is still right but may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// A change to one file, worked out in full before anything is written.
pub(super) struct Change {
    path: PathBuf,
    before: Option<Existing>,
    after: Option<Vec<u8>>,
}

struct Existing {
    metadata: Metadata,
    /// Its content, or else what it is.
    text: Result<Vec<u8>, &'static str>,
}

impl Change {
    pub fn create(path: PathBuf, content: Vec<u8>, overwrite: bool) -> io::Result<Self> {
        let before = match Existing::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Ok(_) if !overwrite => return Err(io::Error::other("it exists; set `overwrite` to replace it")),
            other => Some(other?),
        };
        Self::write(path, before, content)
    }

    pub fn edit(path: PathBuf, edit: impl FnOnce(&mut Vec<u8>) -> Result<(), String>) -> io::Result<Self> {
        let before = Existing::read(&path)?;
        let text = before.text.as_ref().map_err(|what| io::Error::other(format!("it is {what}")))?;
        let mut content = text.clone();
        edit(&mut content).map_err(io::Error::other)?;
        if content == *text {
            return Err(io::Error::other("the edit would leave it as it is"));
        }
        Self::write(path, Some(before), content)
    }

    pub fn delete(path: PathBuf) -> io::Result<Self> {
        Ok(Self { before: Some(Existing::read(&path)?), after: None, path })
    }

    fn write(path: PathBuf, before: Option<Existing>, content: Vec<u8>) -> io::Result<Self> {
        match &before {
            _ if content.len() > MAX_FILE_BYTES => Err(io::Error::other(format!("it would be {TOO_LARGE}"))),
            // A path resolves to a link only if there is no end to it.
            Some(old) if old.metadata.is_symlink() => Err(io::Error::other("it leads through too many links")),
            // A rename would not mind.
            Some(old) if old.metadata.permissions().readonly() => Err(io::Error::other("it is read-only")),
            _ => Ok(Self { path, before, after: Some(content) }),
        }
    }

    pub fn make(self) -> io::Result<Self> {
        match &self.after {
            Some(content) => write_atomically(&self.path, content, self.before.as_ref().map(|old| &old.metadata))?,
            None => fs::remove_file(&self.path)?,
        }
        Ok(self)
    }

    /// A unified diff, in which the file is called `name`.
    pub fn diff(&self, name: &str) -> String {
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
        diff + &TextDiff::configure().timeout(DIFF_TIME).diff_lines(&*old, &*new).unified_diff().to_string()
    }
}

impl Existing {
    fn read(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        if metadata.is_symlink() {
            return Ok(Self { metadata, text: Err("a symbolic link") });
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let text = match bytes {
            _ if bytes.len() > MAX_FILE_BYTES => Err(TOO_LARGE),
            _ if bytes.contains(&0) => Err("binary or UTF-16"),
            _ => Ok(bytes),
        };
        Ok(Self { metadata, text })
    }
}

/// Writes beside the file and renames, so that a crash or a full disk leaves the old content.
fn write_atomically(path: &Path, content: &[u8], old: Option<&Metadata>) -> io::Result<()> {
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if old.is_none() {
        // As for any new file, less the umask. A replacement stays private until it has its mode.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut file = builder.prefix(".hookpoint-edit-").tempfile_in(folder)?;
    file.write_all(content)?;
    if let Some(old) = old {
        #[cfg(unix)]
        keep_owner(file.as_file(), old)?;
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    if old.is_some() { file.persist(path) } else { file.persist_noclobber(path) }?;
    Ok(())
}

#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let new = file.metadata()?;
    if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
        return Ok(());
    }
    fchown(file, Some(old.uid()), Some(old.gid()))
        .map_err(|error| io::Error::other(format!("its owner and group cannot be kept: {error}")))
}
