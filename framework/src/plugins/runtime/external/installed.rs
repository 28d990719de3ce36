//! A plugin whose files are ready to run, and how each of its processes is started.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use serde_json::Value;

use super::Process;
use super::private_copy::PrivateCopy;
use crate::plugins::host::Host;
use crate::plugins::runtime::Source;
use crate::plugins::system;

pub struct Installed {
    pub host: Arc<Host>,
    pub name: String,
    copy: PrivateCopy,
    data_dir: PathBuf,
}

impl Installed {
    pub fn new(&Source { host, tier, name, snapshot, .. }: &Source<'_>) -> io::Result<Self> {
        let (copy, data_dir) = (PrivateCopy::new()?, host.folder_for("plugin_data", tier, name));
        let installed = Self { host: Arc::clone(host), name: name.to_owned(), copy, data_dir };
        snapshot.write_to(&installed.files(), system::create_copy)?;
        Ok(installed)
    }

    pub fn files(&self) -> PathBuf {
        self.copy.path().join("plugin")
    }

    /// A folder beside the plugin's files, for the runtime's own files.
    pub fn runtime(&self) -> PathBuf {
        self.copy.path().join("runtime")
    }

    pub fn create_data_dir(&self) -> io::Result<()> {
        fs::create_dir_all(&self.data_dir)
    }

    pub fn settings(&self) -> Option<&Value> {
        self.host.options.settings.get(&self.name)
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Process> {
        self.spawn_with_grace(command, Duration::ZERO)
    }

    /// Starts a program that notices when the host dies, and then needs up to `grace` to save its files.
    pub fn spawn_with_grace(&self, command: &mut Command, grace: Duration) -> io::Result<Process> {
        if self.host.options.clears_environment {
            let kept = env::vars_os().filter(|(name, _)| system::is_essential(name) || is_of_locale(name));
            command.env_clear().envs(kept);
        }
        Process::spawn(command.env("HOOKPOINT_DATA_DIR", &self.data_dir), grace, &self.host, &self.name)
    }
}

/// This lists names and does not match `LC_*`: since SSH forwards that prefix, people also keep other data under it.
fn is_of_locale(variable: &OsStr) -> bool {
    const KEPT: &str = "LANG LANGUAGE LC_ALL LC_ADDRESS LC_COLLATE LC_CTYPE LC_IDENTIFICATION LC_MEASUREMENT \
                        LC_MESSAGES LC_MONETARY LC_NAME LC_NUMERIC LC_PAPER LC_TELEPHONE LC_TIME";
    KEPT.split(' ').any(|kept| variable == kept)
}
