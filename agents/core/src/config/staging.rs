//! Writes to a temporary file beside the target and renames it, so that a crash or a full disk leaves the old content.
//!
//! While a temporary file exists, a note in the user folder says where it is, and the writer holds a
//! lock on that note. A note that nobody has locked was therefore left by a process that died.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::{Builder, NamedTempFile, TempPath};
use uuid::Uuid;

use super::file_properties::FileProperties;

const NOTES_FOLDER: &str = "edits";

/// One write, which another thread can cancel.
#[derive(Clone)]
pub(crate) struct Staging {
    user_dir: Option<PathBuf>,
    state: Arc<Mutex<State>>,
}

enum State {
    Ready,
    /// Dropping this state removes the temporary file, and then the note.
    Writing {
        file: TempPath,
        _note: Option<NamedTempFile>,
    },
    Over,
}

/// When dropped, cancels the write and removes its temporary file.
///
/// An interrupted process exits without waiting for the thread that writes, so that thread can't clean up.
pub(crate) struct CancelOnDrop(pub Staging);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        *self.0.state() = State::Over;
    }
}

impl Staging {
    pub fn new(user_dir: Option<&Path>) -> Self {
        Self { user_dir: user_dir.map(Path::to_owned), state: Arc::new(Mutex::new(State::Ready)) }
    }

    /// Creates the file, or replaces the one that `old` describes. Fails if something else writes the file meanwhile.
    pub fn write(&self, path: &Path, content: &[u8], old: Option<&Metadata>) -> io::Result<()> {
        let properties = old.map(|old| FileProperties::of(path, old)).transpose()?;
        // A new file gets the usual mode, less the umask. A replacement stays private until it gets the old file's
        // mode.
        self.stage(path, content, properties.as_ref(), if old.is_some() { 0o600 } else { 0o666 })?;
        if let Some(old) = old {
            check_unchanged(path, old)?;
        }
        self.finish(path, old.is_some())
    }

    /// Removes the file that `old` describes, unless it has changed or the removal is cancelled.
    pub fn remove(&self, path: &Path, old: &Metadata) -> io::Result<()> {
        let state = self.state();
        let State::Ready = *state else { return Err(ErrorKind::Interrupted.into()) };
        check_unchanged(path, old)?;
        fs::remove_file(path)
    }

    fn stage(&self, path: &Path, content: &[u8], properties: Option<&FileProperties>, mode: u32) -> io::Result<()> {
        let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
        fs::create_dir_all(folder)?;
        let mut file = self.begin(folder, mode)?;
        file.write_all(content)?;
        if let Some(properties) = properties {
            properties.apply_to(&file)?;
        }
        file.sync_all()
    }

    fn begin(&self, folder: &Path, mode: u32) -> io::Result<File> {
        let mut state = self.state();
        let State::Ready = *state else { return Err(ErrorKind::Interrupted.into()) };
        let id = OsString::from(Uuid::new_v4().simple().to_string());
        // The edit matters more than the cleanup, so it goes ahead even if the note cannot be written.
        let note = self.user_dir.as_ref().and_then(|user_dir| write_note(user_dir, &id, folder).ok());
        let (file, path) = create(folder, &temporary_name(&id), mode)?.into_parts();
        *state = State::Writing { file: path, _note: note };
        Ok(file)
    }

    fn finish(&self, path: &Path, may_replace: bool) -> io::Result<()> {
        let mut state = self.state();
        let State::Writing { file, _note } = std::mem::replace(&mut *state, State::Over) else {
            return Err(ErrorKind::Interrupted.into());
        };
        Ok(if may_replace { file.persist(path) } else { file.persist_noclobber(path) }?)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Replaces or creates one of the user's files. A new file is private to its owner, and a symbolic link is followed.
pub fn replace_file(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let properties = path.metadata().ok().map(|old| FileProperties::of(&path, &old)).transpose()?;
    let staging = Staging::new(None);
    staging.stage(&path, content.as_ref(), properties.as_ref(), 0o600)?;
    staging.finish(&path, properties.is_some())
}

/// Puts a file with `properties` in the place of whatever is at `path`. After a kill, the next run tidies up.
pub fn restore_file(user_dir: &Path, path: &Path, content: &[u8], properties: &FileProperties) -> io::Result<()> {
    let staging = Staging::new(Some(user_dir));
    staging.stage(path, content, Some(properties), 0o600)?;
    staging.finish(path, true)
}

/// Removes the temporary files of processes that died during an edit. A removal that fails is retried on the next call.
pub(crate) fn clear_abandoned_edits(user_dir: &Path) {
    for note in fs::read_dir(user_dir.join(NOTES_FOLDER)).into_iter().flatten().flatten() {
        let id = note.file_name();
        if Uuid::try_parse_ascii(id.as_bytes()).is_ok() {
            let _ = clear(&note.path(), &id);
        }
    }
}

fn clear(note: &Path, id: &OsStr) -> io::Result<()> {
    // On NFS, only a file that is open for writing can be locked.
    let lock = File::options().write(true).open(note)?;
    lock.try_lock()?;
    let folder = PathBuf::from(OsString::from_vec(fs::read(note)?));
    match fs::remove_file(folder.join(temporary_name(id))) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => fs::remove_file(note),
    }
}

fn write_note(user_dir: &Path, id: &OsStr, folder: &Path) -> io::Result<NamedTempFile> {
    let notes = user_dir.join(NOTES_FOLDER);
    if !notes.is_dir() {
        fs::create_dir(&notes)?;
    }
    let mut note = create(&notes, id, 0o600)?;
    note.as_file().try_lock()?;
    note.write_all(folder.as_os_str().as_bytes())?;
    Ok(note)
}

fn temporary_name(id: &OsStr) -> OsString {
    OsString::from_iter([OsStr::new(".hookpoint-edit-"), id])
}

fn create(folder: &Path, name: &OsStr, mode: u32) -> io::Result<NamedTempFile> {
    Builder::new().prefix(name).rand_bytes(0).permissions(Permissions::from_mode(mode)).tempfile_in(folder)
}

fn check_unchanged(path: &Path, old: &Metadata) -> io::Result<()> {
    let stamp = |it: &Metadata| (it.ino(), it.len(), it.mode(), it.mtime(), it.mtime_nsec());
    if stamp(&path.symlink_metadata()?) != stamp(old) {
        return Err(io::Error::other("something else changed it during the edit; read it again"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_saved_during_an_edit_is_neither_replaced_nor_removed() {
        let project = tempfile::tempdir().unwrap();
        let path = project.path().join("a");
        fs::write(&path, "old").unwrap();
        let old = path.metadata().unwrap();
        fs::write(&path, "the user's").unwrap();
        assert!(Staging::new(None).write(&path, b"new", Some(&old)).is_err());
        assert!(Staging::new(None).remove(&path, &old).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "the user's");
        assert_eq!(project.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_live_write_is_left_alone_and_an_interrupted_one_leaves_nothing() {
        let (user_dir, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let counts = || [project.path(), &user_dir.path().join(NOTES_FOLDER)].map(|it| it.read_dir().unwrap().count());
        let staging = Staging::new(Some(user_dir.path()));
        let _file = staging.begin(project.path(), 0o600).unwrap();
        clear_abandoned_edits(user_dir.path());
        assert_eq!(counts(), [1, 1]);

        drop(CancelOnDrop(staging.clone()));
        assert_eq!(counts(), [0, 0]);
        let path = project.path().join("a");
        assert!(staging.finish(&path, true).is_err() && staging.write(&path, b"late", None).is_err());
        assert_eq!(counts(), [0, 0]);
    }
}
