//! Which project a folder stands for, and what is trusted in it. The folder need not exist any more.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use super::store::{Store, Trusted};
use crate::plugins::host::Host;
use crate::plugins::{PluginError, system};

/// Returns the canonical path that `folder` has or would have and, if `folder` is a symlink, the path of the link
/// itself.
pub fn locate(folder: &Path) -> (Option<PathBuf>, Option<PathBuf>) {
    let Ok(folder) = path::absolute(folder) else { return (None, None) };
    let (Some(parent), Some(name)) = (folder.parent().map(canonical), folder.file_name()) else {
        return (Some(canonical(&folder)), None);
    };
    let place = parent.join(name);
    match place.read_link() {
        Ok(target) => (Some(canonical(&parent.join(target))), Some(place)),
        Err(_) => (Some(canonical(&place)), None),
    }
}

/// Resolves as much of an absolute path as exists.
pub fn canonical(path: &Path) -> PathBuf {
    let resolve = |front: &Path| {
        let (mut resolved, rest) = (system::canonicalize(front).ok()?, path.strip_prefix(front).ok()?);
        resolved.extend(rest);
        Some(resolved)
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}

impl Host {
    /// The project's folder, even if it is only a symlink to the user's.
    pub fn project_root(&self) -> Option<&Path> {
        self.project_dir.as_deref().or(self.project_link.as_deref())
    }

    /// The key under which this project's trusted and disabled plugins are stored.
    pub fn project_key(&self) -> Result<String, PluginError> {
        let folder = self.project_root().ok_or_else(|| PluginError::new("there is no project folder here"))?;
        folder
            .to_str()
            .map(str::to_owned)
            .ok_or_else(|| PluginError::new(format!("{}: the path is not UTF-8", folder.display())))
    }

    /// The key that the project had before its folder became a symlink.
    pub fn former_project_key(&self) -> Option<&str> {
        self.project_link.as_deref()?.to_str()
    }

    /// The digest that is trusted under each name.
    ///
    /// A plugin that was trusted before the folder became a symlink has `None`, since that trust does not carry over to
    /// another folder.
    pub fn trusted_digests(&self) -> Result<BTreeMap<String, Option<String>>, PluginError> {
        let Ok(key) = self.project_key() else { return Ok(BTreeMap::new()) };
        let mut projects = Trusted::read(&self.user_dir)?.projects;
        let former = self.former_project_key().and_then(|key| projects.remove(key)).unwrap_or_default();
        let current = projects.remove(&key).unwrap_or_default().into_iter().map(|(name, digest)| (name, Some(digest)));
        Ok(former.into_keys().map(|name| (name, None)).chain(current).collect())
    }
}
