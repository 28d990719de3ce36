//! The user's choices: what is trusted, and what is disabled.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use fs4::FileExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::plugins::{PluginError, system};

const FORMAT_VERSION: u64 = 1;

/// For each project's canonical folder, the digest that is trusted under each name.
#[derive(Default, Serialize, Deserialize)]
pub struct Trusted {
    pub projects: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Disabled {
    pub user: BTreeSet<String>,
    pub projects: BTreeMap<String, BTreeSet<String>>,
}

impl Store for Trusted {
    const FILE_NAME: &str = "trusted_plugins.json";
}

impl Store for Disabled {
    const FILE_NAME: &str = "disabled_plugins.json";
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    contents: T,
}

/// Whether nothing is at `path`. A path behind a dangling symlink or on a missing drive does not count as absent, since
/// that once existed and may return. Nor does one that leads through a file.
pub fn is_absent(path: &Path) -> bool {
    let is_unseen = |path: &Path| path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    is_unseen(path) && path.ancestors().find(|front| !is_unseen(front)).map_or(path.is_relative(), Path::is_dir)
}

/// A lock that one process holds at a time.
pub struct Lock(File);

/// Waits for the lock `name` in the user's folder, which is created if need be.
pub fn take_lock(user_dir: &Path, name: &str) -> Result<Lock, PluginError> {
    system::create_private_folder(user_dir).map_err(PluginError::at(user_dir))?;
    let path = user_dir.join(name);
    let file = File::options().write(true).create(true).truncate(false).open(&path).map_err(PluginError::at(&path))?;
    loop {
        match FileExt::lock(&file) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => return outcome.map(|()| Lock(file)).map_err(PluginError::at(&path)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough, since a child process that another thread is spawning shares the lock until it calls
        // `exec`.
        let _ = FileExt::unlock(&self.0);
    }
}

pub trait Store: Default + Serialize + DeserializeOwned {
    const FILE_NAME: &str;

    fn read(user_dir: &Path) -> Result<Self, PluginError> {
        let path = user_dir.join(Self::FILE_NAME);
        let parse = |text: String| {
            let text = text.trim_start_matches('\u{feff}');
            match serde_json::from_str::<Versioned<BTreeMap<String, serde::de::IgnoredAny>>>(text)?.version {
                FORMAT_VERSION => Ok(serde_json::from_str(text)?),
                other => Err(io::Error::other(format!(
                    "it has version {other}, and this release reads only {FORMAT_VERSION}"
                ))),
            }
        };
        let text = match path.metadata() {
            Err(_) if is_absent(&path) => return Ok(Self::default()),
            // Reading a pipe would wait for ever.
            Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
            _ => fs::read_to_string(&path),
        };
        text.and_then(parse).map_err(PluginError::at(&path))
    }

    /// Reads, changes and replaces the file, one process at a time.
    fn edit(user_dir: &Path, change: impl FnOnce(&mut Self) -> Result<(), PluginError>) -> Result<(), PluginError> {
        let _lock = take_lock(user_dir, "plugins.lock")?;
        let mut contents = Self::read(user_dir)?;
        change(&mut contents)?;
        let path = user_dir.join(Self::FILE_NAME);
        let write = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(user_dir)?;
            writeln!(file, "{}", serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, contents })?)?;
            file.as_file().sync_all()?;
            system::replace(&path, file)
        };
        write().map_err(PluginError::at(&path))
    }
}
