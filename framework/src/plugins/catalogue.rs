//! Which plugins there are, and which of them run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use super::builder::Host;
use super::load::{self, Loaded};
use super::store::{Disabled, Store, Trusted};
use super::{NoticeKind, PluginError, PluginInfo, Status};
use crate::{Handle, Tier};

/// How many plugins start side by side.
const AT_ONCE: usize = 8;

pub(super) struct Catalogue {
    // First, so that the extensions are detached before their processes end.
    handle: Handle,
    plugins: BTreeMap<(Tier, String), Plugin>,
    host: Arc<Host>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recheck {
    All,
    /// A project's running guard must not fall away because some file of the user's was saved.
    User,
}

#[derive(Clone)]
struct Plugin {
    info: PluginInfo,
    loaded: Option<Arc<Loaded>>,
}

/// What the stores say of one plugin.
enum Standing<'a> {
    Off(Status),
    UsersOwn,
    NeedsTrust { trusted: Result<Option<&'a String>, &'a PluginError> },
}

impl Catalogue {
    pub fn new(host: Arc<Host>) -> Self {
        Self { handle: Handle::EMPTY, plugins: BTreeMap::new(), host }
    }

    pub fn list(&self) -> Vec<PluginInfo> {
        self.plugins.values().map(|plugin| plugin.info.clone()).collect()
    }

    pub fn refresh(&mut self, recheck: Recheck) -> Result<(), PluginError> {
        let (host, users) = (&self.host, self.host.folders(Tier::User)?);
        let projects = if recheck == Recheck::All { host.folders(Tier::Project)? } else { BTreeMap::new() };
        let disabled =
            if users.is_empty() && projects.is_empty() { Disabled::default() } else { Disabled::read(&host.user_dir)? };

        let mut plugins = BTreeMap::new();
        if recheck == Recheck::User {
            plugins.extend(self.plugins.clone().into_iter().filter(|((tier, _), _)| *tier == Tier::Project));
        } else if !projects.is_empty() {
            let key = host.project_key();
            let trusted = key
                .clone()
                .and_then(|key| Ok(Trusted::read(&host.user_dir)?.projects.remove(&key).unwrap_or_default()));
            let disabled = key.ok().and_then(|key| disabled.projects.get(&key));
            plugins.extend(self.examine_all(Tier::Project, projects, |name| match disabled {
                Some(disabled) if disabled.contains(name) => Standing::Off(Status::Disabled),
                _ => Standing::NeedsTrust { trusted: trusted.as_ref().map(|digests| digests.get(name)) },
            }));
        }

        let runs = |plugin: &Plugin| matches!(plugin.info.status, Status::Loaded | Status::Broken);
        let users = self.examine_all(Tier::User, users, |name| match plugins.get(&(Tier::Project, name.to_owned())) {
            _ if disabled.user.contains(name) => Standing::Off(Status::Disabled),
            Some(of_project) if runs(of_project) => Standing::Off(Status::Shadowed),
            _ => Standing::UsersOwn,
        });
        plugins.extend(users);

        self.handle.replace(
            plugins.values().flat_map(|plugin| &plugin.loaded).flat_map(|loaded| loaded.entries.clone()).collect(),
        );
        let before = std::mem::replace(&mut self.plugins, plugins);
        for (key, Plugin { info, .. }) in self.plugins.iter().filter(|_| recheck == Recheck::User) {
            if before.get(key).is_none_or(|before| before.info.digest != info.digest) {
                match info.status {
                    Status::Loaded => self.host.notify(NoticeKind::Reloaded, &info.name, "reloaded"),
                    _ => info.faults.iter().for_each(|fault| self.host.notify(NoticeKind::Fault, &info.name, fault)),
                }
            }
        }
        Ok(())
    }

    fn examine_all<'a>(
        &self,
        tier: Tier,
        folders: BTreeMap<String, PathBuf>,
        standing: impl Fn(&str) -> Standing<'a>,
    ) -> Vec<((Tier, String), Plugin)> {
        let mut examined = Vec::new();
        for batch in Vec::from_iter(folders).chunks(AT_ONCE) {
            thread::scope(|threads| {
                let started = Vec::from_iter(batch.iter().map(|(name, folder)| {
                    let standing = standing(name);
                    threads.spawn(move || ((tier, name.clone()), self.examine(tier, name, folder, standing)))
                }));
                examined.extend(
                    started
                        .into_iter()
                        .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
                );
            });
        }
        examined
    }

    fn examine(&self, tier: Tier, name: &str, folder: &Path, standing: Standing<'_>) -> Plugin {
        let mut info = PluginInfo {
            name: name.to_owned(),
            tier,
            folder: folder.to_owned(),
            status: Status::Loaded,
            digest: None,
            faults: Vec::new(),
            warnings: Vec::new(),
        };
        if let Standing::Off(status) = standing {
            return Plugin { info: PluginInfo { status, ..info }, loaded: None };
        }
        let snapshot = self.host.snapshot(tier, name, folder);
        info.digest = snapshot.as_ref().ok().map(|snapshot| snapshot.digest.clone());

        if let Standing::NeedsTrust { trusted } = standing
            && !matches!(trusted, Ok(Some(digest)) if Some(digest) == info.digest.as_ref())
        {
            info.status = if matches!(trusted, Ok(Some(_))) { Status::Changed } else { Status::Untrusted };
            info.warnings.extend(
                snapshot.err().into_iter().chain(trusted.err().map(|error| format!("nothing is trusted: {error}"))),
            );
            return Plugin { info, loaded: None };
        }

        let previous = self.plugins.get(&(tier, name.to_owned())).filter(|previous| previous.loaded.is_some());
        if let Some(previous) =
            previous.filter(|previous| previous.info.digest == info.digest && previous.info.faults.is_empty())
        {
            return previous.clone();
        }
        if self.host.is_dormant || self.host.gated_files.contains(name) {
            return Plugin { info, loaded: None };
        }
        let mut loaded = Arc::new(load::load(&self.host, tier, name, snapshot));
        (info.faults, info.warnings) = (loaded.faults.clone(), loaded.warnings.clone());
        if !info.faults.is_empty() {
            info.status = Status::Broken;
            if let Some(working) = previous
                .and_then(|previous| previous.loaded.as_ref())
                .filter(|old| tier == Tier::User && old.faults.is_empty())
            {
                info.warnings.push(format!("plugin `{name}`: its previous version still runs"));
                loaded = Arc::clone(working);
            }
        }
        Plugin { info, loaded: Some(loaded) }
    }
}
