//! What the edit tools have changed in a session, kept under `undo/` in the user folder.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookpoint_agent::__private::replace_file;
use hookpoint_agent::Agent;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

const FORMAT_VERSION: u32 = 1;
const INDEX: &str = "index.json";
/// The largest file that the edit tools handle.
const LARGEST_FILE: u64 = 8 << 20;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// What is at a path.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Absent,
    Link(PathBuf),
    /// `content` is the hash under which its bytes are kept.
    File {
        content: String,
        mode: u32,
    },
    /// A file that is too large to keep, or something that is not a regular file.
    Other,
}

#[derive(Serialize, Deserialize)]
pub struct Change {
    /// An id that all changes made for one user message share.
    pub message: String,
    pub path: PathBuf,
    pub before: State,
    pub after: State,
    /// Whether `/undo` has tried and failed to revert this change.
    #[serde(default)]
    pub was_left: bool,
}

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    changes: Vec<Change>,
}

/// One session's record of edits. It is provided to each message's monologue, so sub-agents write to it too.
pub struct Journal {
    folder: PathBuf,
    message: String,
}

/// The files that a call is about to change, as they were.
pub struct Before(pub Vec<(PathBuf, State)>);

impl Journal {
    pub fn of(agent: &Agent) -> Option<Self> {
        let folder = agent.tool_context().user_dir()?.join("undo").join(agent.session().id());
        Some(Self { folder, message: Uuid::new_v4().to_string() })
    }

    /// Returns the current state of `path`. With `keep`, also saves a copy of the file's bytes.
    pub fn state_of(&self, path: &Path, keep: bool) -> io::Result<State> {
        let metadata = match path.symlink_metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(State::Absent);
            }
            metadata => metadata?,
        };
        if metadata.is_symlink() {
            return path.read_link().map(State::Link);
        } else if !metadata.is_file() || metadata.len() > LARGEST_FILE {
            return Ok(State::Other);
        }
        let bytes = fs::read(path)?;
        let content = Uuid::new_v5(&Uuid::nil(), &bytes).simple().to_string();
        if keep && !self.folder.join(&content).exists() {
            self.create()?;
            replace_file(&self.folder.join(&content), bytes)?;
        }
        Ok(State::File { content, mode: metadata.permissions().mode() })
    }

    /// Reads the saved bytes of `state`.
    pub fn content(&self, state: &State) -> io::Result<Vec<u8>> {
        if let State::File { content, .. } = state { fs::read(self.folder.join(content)) } else { Ok(Vec::new()) }
    }

    /// The recorded changes, oldest first.
    pub fn changes(&self) -> io::Result<Vec<Change>> {
        let index: Index = match fs::read(self.folder.join(INDEX)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            bytes => serde_json::from_slice(&bytes?)?,
        };
        if index.version == FORMAT_VERSION {
            Ok(index.changes)
        } else {
            Err(io::Error::other("a newer release wrote the record"))
        }
    }

    pub fn save(&self, changes: Vec<Change>) -> io::Result<()> {
        self.create()?;
        replace_file(&self.folder.join(INDEX), serde_json::to_vec(&Index { version: FORMAT_VERSION, changes })?)
    }

    pub fn record(&self, path: PathBuf, mut before: State) -> io::Result<()> {
        let (after, mut changes) = (self.state_of(&path, false)?, self.changes()?);
        if after == before {
            return Ok(());
        }
        // Edits to a file within one message are merged, unless something else changed the file in between.
        // In that case they stay separate, so that undoing them keeps the other change.
        let latest = changes.iter().rposition(|change| change.message == self.message && change.path == path);
        if let Some(at) = latest.filter(|at| changes[*at].after == before) {
            before = changes.remove(at).before;
        }
        changes.push(Change { message: self.message.clone(), path, before, after, was_left: false });
        self.save(changes)
    }

    /// Whether `/undo` should try to revert `change`.
    /// A change that it could not revert is tried again once the file is back in the state that the edit left.
    pub fn is_pending(&self, change: &Change) -> bool {
        !change.was_left
            || self
                .state_of(&change.path, false)
                .is_ok_and(|now| now == change.after && now != State::Other && change.before != State::Other)
    }

    /// Restores the file, unless it has changed since the edit. The error says why the file was not restored.
    pub fn revert(&self, Change { path, before, after, .. }: &Change) -> io::Result<()> {
        match self.state_of(path, false)? {
            now if now == *before && now != State::Other => return Ok(()),
            now if now != *after
                || now == State::Other
                || path.parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real != it)) =>
            {
                return Err(io::Error::other("it has changed since"));
            }
            _ => {}
        }
        match before {
            State::Absent => fs::remove_file(path),
            State::Link(target) => if *after == State::Absent { Ok(()) } else { fs::remove_file(path) }
                .and_then(|()| symlink(target, path)),
            State::File { mode, .. } => replace_file(path, self.content(before)?)
                .and_then(|()| fs::set_permissions(path, Permissions::from_mode(*mode))),
            State::Other => Err(io::Error::other("it was too large to keep")),
        }
    }

    /// Creates the journal's folder. Also removes other sessions' journals that have not changed for a week.
    fn create(&self) -> io::Result<()> {
        if self.folder.exists() {
            return Ok(());
        }
        for other in self.folder.parent().into_iter().flat_map(fs::read_dir).flatten().flatten() {
            if other
                .metadata()
                .and_then(|it| it.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
            {
                let _ = fs::remove_dir_all(other.path());
            }
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }
}
