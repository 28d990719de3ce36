//! Putting a plugin's folder in place, or taking it away, so that a kill at any moment leaves no half of a plugin.
//!
//! New files are written to a hidden folder, and a folder is given a hidden name before it is deleted. Where two
//! folders cannot trade places in one step, the plugin is set aside under a third name for a moment, and is read from
//! there if it is nowhere else.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::plugins::base::Tier;
use crate::plugins::trust::Snapshot;
use crate::plugins::{PluginError, system};

/// The plugin that was set aside under this name, if it is such a name.
pub fn owner_of_old(name: &str) -> Option<&str> {
    name.strip_prefix('.')?.strip_suffix(OLD).filter(|owner| !owner.is_empty() && !owner.starts_with('.'))
}

// A user may well call a backup `.NAME.old`, so these endings say whose they are.
const NEW: &str = ".hookpoint-new";
const OLD: &str = ".hookpoint-old";
const GONE: &str = ".hookpoint-gone";

/// The place of one plugin. Its user holds the lock on changes.
pub(super) struct Place {
    folder: PathBuf,
    new: PathBuf,
    old: PathBuf,
    gone: PathBuf,
}

impl Place {
    /// Opens the place, and tidies up after any change that was killed.
    pub fn settled(root: PathBuf, name: &str) -> Result<Self, PluginError> {
        let [new, old, gone] = [NEW, OLD, GONE].map(|ending| root.join(format!(".{name}{ending}")));
        let place = Self { folder: root.join(name), new, old, gone };
        place.settle().map_err(PluginError::at(&place.folder))?;
        Ok(place)
    }

    pub fn stage(&self, snapshot: &Snapshot) -> Result<(), PluginError> {
        let write = || {
            snapshot.write_to(&self.new, system::create_file)?;
            snapshot.files.iter().try_for_each(|file| system::flush(&system::place_in(&self.new, &file.path)))?;
            // A file system may change a name or lose an execute bit, and only what was reviewed may run.
            match Snapshot::take(&self.new, Tier::Project).map_err(io::Error::other)?.digest == snapshot.digest {
                true => Ok(()),
                false => Err(io::Error::other("this file system cannot hold the files as they were reviewed")),
            }
        };
        write().inspect_err(|_| self.clear()).map_err(PluginError::at(&self.folder))
    }

    /// Makes the staged files the plugin.
    pub fn commit(&self) -> Result<(), PluginError> {
        let swap = || {
            if exists(&self.folder) {
                if system::exchange(&self.new, &self.folder) {
                    return Ok(());
                }
                fs::rename(&self.folder, &self.old)?;
            }
            fs::rename(&self.new, &self.folder)
        };
        swap().map_err(PluginError::at(&self.folder))
    }

    pub fn remove(&self) -> Result<(), PluginError> {
        self.discard(&self.folder).map_err(PluginError::at(&self.folder))
    }

    /// Deletes what a change has left. If that fails, the next change tries again.
    pub fn clear(&self) {
        let _ = self.settle();
    }

    fn settle(&self) -> io::Result<()> {
        if exists(&self.old) && !exists(&self.folder) {
            fs::rename(&self.old, &self.folder)?;
        }
        [&self.gone, &self.new].into_iter().try_for_each(|path| delete(path))?;
        self.discard(&self.old)
    }

    fn discard(&self, path: &Path) -> io::Result<()> {
        if exists(path) { fs::rename(path, &self.gone).and_then(|()| delete(&self.gone)) } else { Ok(()) }
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Deletes a folder, a file or a link, and never what a link leads to.
fn delete(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        // Windows takes a link to a folder for a folder.
        Ok(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
        Err(_) => Ok(()),
    }
}
