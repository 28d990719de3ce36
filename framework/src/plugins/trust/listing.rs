//! A hash of each file of a plugin, from which a review tells which files have changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Snapshot, Store, digest};
use crate::plugins::PluginError;
use crate::plugins::host::Host;

#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    /// The digest of the whole plugin.
    digest: String,
    /// The digest of each file by itself.
    files: BTreeMap<String, String>,
}

impl Store for Listing {
    const FILE_NAME: &str = "files.json";
}

impl Listing {
    pub fn of(snapshot: &Snapshot) -> Self {
        let files = snapshot.files.iter().map(|file| (file.path.clone(), digest([file])));
        Self { digest: snapshot.digest.clone(), files: files.collect() }
    }

    /// A line for each file that `now` has added, changed or removed, sorted by path.
    pub fn changes_in(&self, now: &Snapshot) -> Vec<String> {
        let now = Self::of(now).files;
        let change = |path: &String| match (self.files.get(path), now.get(path)) {
            (None, _) => Some("added"),
            (_, None) => Some("removed"),
            (old, new) => (old != new).then_some("changed"),
        };
        let changes = self.files.keys().chain(now.keys()).filter_map(|path| Some((path, change(path)?)));
        BTreeMap::from_iter(changes).iter().map(|(path, change)| format!("{change} {path}")).collect()
    }
}

impl Host {
    /// Records the files of a project's plugin as it is trusted.
    pub fn keep_listing(&self, name: &str, snapshot: &Snapshot) -> Result<(), PluginError> {
        let folder = self.folder_of_copy(name);
        // An earlier listing may be unreadable, and is of no more use.
        let _ = std::fs::remove_file(folder.join(Listing::FILE_NAME));
        Listing::edit(&folder, |listing| {
            *listing = Listing::of(snapshot);
            Ok(())
        })
    }

    /// The files of a project's plugin as it is trusted now, if they were recorded.
    pub fn trusted_listing(&self, name: &str) -> Option<Listing> {
        let trusted = self.trusted_digests().ok()?.remove(name)??;
        Listing::read(&self.folder_of_copy(name)).ok().filter(|listing| listing.digest == trusted)
    }
}
