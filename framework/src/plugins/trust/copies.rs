//! Copies of gated files as they were trusted, from which a host can tell what a changed file has lost.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::plugins::base::Tier;
use crate::plugins::host::Host;
use crate::plugins::{PluginError, system};

impl Host {
    /// Keeps `bytes` as the copy of the gated file `name`, which is trusted under `digest`.
    pub fn keep_copy(&self, name: &str, digest: &str, bytes: &[u8]) -> Result<(), PluginError> {
        let folder = self.folder_of_copy(name);
        self.remove_copy(name);
        let write = || -> io::Result<()> {
            system::create_private_folder(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            system::replace(&folder.join(digest), file)
        };
        write().map_err(PluginError::at(&folder))
    }

    pub fn read_copy(&self, name: &str, digest: &str) -> Option<Vec<u8>> {
        fs::read(self.folder_of_copy(name).join(digest)).ok()
    }

    pub fn remove_copy(&self, name: &str) {
        // There may be none, and one that stays is never read without its digest.
        let _ = fs::remove_dir_all(self.folder_of_copy(name));
    }

    pub(super) fn folder_of_copy(&self, name: &str) -> PathBuf {
        // The name is hashed, since it may be a path.
        self.folder_for("trusted_files", Tier::Project, &format!("{:.16x}", Sha256::digest(name)))
    }
}
