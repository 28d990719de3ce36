//! The record of where each added plugin came from.
//!
//! It is kept in the user's folder for a project's plugins too, so that a project cannot choose what `update` fetches.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::source::without_credentials;
use crate::plugins::base::Tier;
use crate::plugins::host::Host;
use crate::plugins::report::unambiguous;
use crate::plugins::trust::Store;
use crate::plugins::{PluginError, PluginInfo};

/// Where an added plugin came from. It displays as one line, without any password or token that its URL has.
#[derive(Clone)]
pub struct Origin(pub(super) Recorded);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Recorded {
    pub source: String,
    pub rev: Option<String>,
    pub path: Option<String>,
    pub commit: Option<String>,
    pub digest: String,
}

impl Origin {
    /// The absolute path or the URL, without any password or token.
    pub fn source(&self) -> String {
        without_credentials(&self.0.source)
    }

    /// The branch, tag or commit that was asked for, if any was.
    pub fn rev(&self) -> Option<&str> {
        self.0.rev.as_deref()
    }

    /// The plugin's folder within the source, unless it is the whole source.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// The commit that the files are from, if the source is a git repository.
    pub fn commit(&self) -> Option<&str> {
        self.0.commit.as_deref()
    }

    /// The [digest](PluginInfo::digest) that the plugin had when it was added.
    pub fn digest(&self) -> &str {
        &self.0.digest
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = [("folder", self.path()), ("revision", self.rev()), ("commit", self.commit())];
        let details = details.into_iter().filter_map(|(label, text)| Some(format!(", {label} {}", text?)));
        f.write_str(&unambiguous(&(self.source() + &String::from_iter(details))))
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Origin({self})")
    }
}

/// For each plugin, the version that was added. While an update is under way, the new version follows it.
type ByName = BTreeMap<String, Vec<Recorded>>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Origins {
    user: ByName,
    projects: BTreeMap<String, ByName>,
}

impl Store for Origins {
    const FILE_NAME: &str = "plugin_sources.json";
}

impl Origins {
    pub fn of(host: &Host, tier: Tier, name: &str) -> Result<Vec<Origin>, PluginError> {
        Self::read(&host.user_dir)?.take(host, tier, name)
    }

    pub fn set(host: &Host, tier: Tier, name: &str, origins: Vec<Origin>) -> Result<(), PluginError> {
        Self::edit(&host.user_dir, |all| {
            let by_name = all.of_tier(host, tier)?;
            by_name.insert(name.to_owned(), origins.into_iter().map(|origin| origin.0).collect());
            by_name.retain(|_, origins| !origins.is_empty());
            all.projects.retain(|_, by_name| !by_name.is_empty());
            Ok(())
        })
    }

    fn take(&mut self, host: &Host, tier: Tier, name: &str) -> Result<Vec<Origin>, PluginError> {
        Ok(self.of_tier(host, tier)?.remove(name).into_iter().flatten().map(Origin).collect())
    }

    fn of_tier(&mut self, host: &Host, tier: Tier) -> Result<&mut ByName, PluginError> {
        Ok(if tier == Tier::User { &mut self.user } else { self.projects.entry(host.project_key()?).or_default() })
    }
}

impl Host {
    /// Fails if the record cannot be read, which would make every plugin look like the user's own.
    #[cfg(feature = "clap")]
    pub fn check_origins(&self) -> Result<(), PluginError> {
        Origins::read(&self.user_dir).map(drop)
    }

    /// Gives each plugin its origin. The plugins run without the record, so one that cannot be read is only a warning.
    pub fn add_origins(&self, plugins: &mut [PluginInfo]) {
        let Some(first) = plugins.first_mut() else { return };
        let mut all = match Origins::read(&self.user_dir) {
            Ok(all) => all,
            Err(error) => return first.warnings.push(format!("cannot tell where plugins came from: {error}")),
        };
        for plugin in plugins {
            let origins = all.take(self, plugin.tier, &plugin.name).unwrap_or_default();
            let present = origins.iter().rfind(|origin| Some(origin.digest()) == plugin.digest());
            plugin.origin = present.or(origins.first()).cloned();
        }
    }
}
