//! The catalogue: which plugins exist, and which of them run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use super::about::About;
use super::host::Host;
use super::layout::Layout;
use super::load::{self, Extent, Loaded};
use super::report::unambiguous;
use super::trust::{Disabled, Snapshot, Store, is_absent};
use super::{NoticeKind, PluginError, PluginInfo, Status, barrier, case};
use crate::plugins::base::{Handle, Tier};

/// How many plugins start side by side.
const AT_ONCE: usize = 8;

type Key = (Tier, String);

pub(super) struct Catalogue {
    // Declared first, so that the extensions are detached before their processes end.
    handle: Handle,
    plugins: BTreeMap<Key, Plugin>,
    /// The error, if the project's trusted plugins could not be read from the trust store.
    store_error: Option<PluginError>,
    host: Arc<Host>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Recheck {
    /// All plugins, for the first time. If a fault is not tolerated, nothing is attached.
    First,
    All,
    /// Only the user's plugins. Saving one of the user's files must not detach a project's running guard.
    User,
}

#[derive(Clone)]
struct Plugin {
    info: PluginInfo,
    loaded: Option<Arc<Loaded>>,
}

/// The trust status of a plugin that is not disabled.
enum Standing<'a> {
    UsersOwn(Extent),
    /// Holds the error, if something would also prevent trusting the plugin.
    Untrusted(Option<&'a PluginError>),
    /// Holds the trusted digest, if that trust still applies to this folder.
    Trusted(Option<&'a str>),
}

impl Catalogue {
    pub fn new(host: Arc<Host>) -> Self {
        Self { handle: Handle::EMPTY, plugins: BTreeMap::new(), store_error: None, host }
    }

    pub fn list(&self) -> Vec<PluginInfo> {
        self.plugins.values().map(|plugin| plugin.info.clone()).collect()
    }

    pub fn refresh(&mut self, recheck: Recheck) -> Result<(), PluginError> {
        let examined = self.examine_tiers(recheck);
        let plugins = examined.as_ref().unwrap_or(&self.plugins);
        let mut faults = Vec::from_iter(examined.as_ref().err().map(PluginError::to_string));
        faults.extend(self.store_error.iter().map(|error| format!("cannot tell which plugins are trusted: {error}")));
        faults.extend(plugins.values().flat_map(|plugin| plugin.info.faults.clone()));

        let loaded = plugins.values().flat_map(|plugin| &plugin.loaded);
        let mut entries = Vec::from_iter(loaded.flat_map(|loaded| loaded.entries.clone()));
        if let Some(fault) = faults.first().filter(|_| !self.host.options.tolerates_faults) {
            if recheck == Recheck::First {
                return Err(PluginError::new(faults.join("\n")));
            }
            entries.extend(barrier::entries(&self.host, fault));
        }

        // Publish new faults before detaching their guards, and clear old faults only after attaching theirs again.
        if !faults.is_empty() {
            self.host.faults.set_of_loading(faults.clone());
        }
        self.handle.replace(entries);
        self.host.faults.set_of_loading(faults);

        let before = std::mem::replace(&mut self.plugins, examined?);
        if recheck == Recheck::User {
            self.announce_changes(&before);
        }
        Ok(())
    }

    fn announce_changes(&self, before: &BTreeMap<Key, Plugin>) {
        for (key, Plugin { info, .. }) in &self.plugins {
            if before.get(key).is_none_or(|old| (&old.info.digest, &old.info.faults) != (&info.digest, &info.faults)) {
                match info.status {
                    Status::Loaded => {
                        let known = before.get(key).map_or(&[][..], |old| &old.info.warnings);
                        for warning in info.warnings.iter().filter(|warning| !known.contains(warning)) {
                            self.host.notify(NoticeKind::Fault, &info.name, warning);
                        }
                        self.host.notify(NoticeKind::Reloaded, &info.name, "reloaded");
                    }
                    _ => info.faults.iter().for_each(|fault| self.host.notify(NoticeKind::Fault, &info.name, fault)),
                }
            }
        }
        for ((_, name), _) in before.iter().filter(|(key, old)| old.loaded.is_some() && !self.plugins.contains_key(key))
        {
            self.host.notify(NoticeKind::Fault, name, "its folder is gone, so it is unloaded, guards included");
        }
    }

    fn examine_tiers(&mut self, recheck: Recheck) -> Result<BTreeMap<Key, Plugin>, PluginError> {
        let users = self.host.folders(Tier::User)?;
        let mut plugins = match recheck {
            Recheck::First | Recheck::All => self.examine_project()?,
            Recheck::User => self.plugins.clone().into_iter().filter(|((tier, _), _)| *tier == Tier::Project).collect(),
        };
        let disabled = self.disabled_among(&users)?;

        let runs = |plugin: &Plugin| matches!(plugin.info.status, Status::Loaded | Status::Broken);
        let users = self.examine_all(Tier::User, users, |name| match plugins.get(&(Tier::Project, name.to_owned())) {
            _ if disabled.user.contains(name) => None,
            Some(of_project) if runs(of_project) => Some(Standing::UsersOwn(Extent::Guards)),
            _ => Some(Standing::UsersOwn(Extent::Whole)),
        });
        plugins.extend(users);
        Ok(plugins)
    }

    fn examine_project(&mut self) -> Result<BTreeMap<Key, Plugin>, PluginError> {
        let trusted = self.host.trusted_digests();
        self.store_error = trusted.as_ref().err().cloned();
        let Some(root) = self.host.project_root() else { return Ok(BTreeMap::new()) };
        let trusted = trusted.unwrap_or_default();

        // Look for each trusted plugin even if the folder listing lacks it, since the user relies on its guards.
        let expected = |name: &String| match self.host.options.gated_files.get(name) {
            Some(path) => Some((name.clone(), root.join(path))),
            // No plugin has such a name. It is a gated file's, which the host does not use in this run.
            None if name.contains('/') => None,
            None => Some((name.clone(), root.join("plugins").join(name))),
        };
        let mut folders = BTreeMap::from_iter(trusted.keys().filter_map(expected));
        folders.extend(self.host.folders(Tier::Project)?);

        let (key, disabled) = (self.host.project_key(), self.disabled_among(&folders)?);
        let disabled = key.as_ref().ok().and_then(|key| disabled.projects.get(key));
        let standing = |name: &str| match trusted.get(name) {
            _ if disabled.is_some_and(|disabled| disabled.contains(name)) => None,
            Some(digest) => Some(Standing::Trusted(digest.as_deref())),
            None => Some(Standing::Untrusted(key.as_ref().err().or(self.store_error.as_ref()))),
        };
        Ok(self.examine_all(Tier::Project, folders, standing).into_iter().collect())
    }

    /// Reads the list of disabled plugins, unless there are no plugins. An unreadable list is then no error.
    fn disabled_among(&self, folders: &BTreeMap<String, PathBuf>) -> Result<Disabled, PluginError> {
        if folders.is_empty() { Ok(Disabled::default()) } else { Disabled::read(&self.host.user_dir) }
    }

    fn examine_all<'a>(
        &self,
        tier: Tier,
        folders: BTreeMap<String, PathBuf>,
        standing: impl Fn(&str) -> Option<Standing<'a>>,
    ) -> Vec<(Key, Plugin)> {
        let mut examined = Vec::new();
        for batch in Vec::from_iter(folders).chunks(AT_ONCE) {
            thread::scope(|threads| {
                let started = Vec::from_iter(batch.iter().map(|(name, folder)| {
                    let standing = standing(name);
                    threads.spawn(move || {
                        barrier::exempt_this_thread();
                        ((tier, name.clone()), self.examine(tier, name, folder, standing))
                    })
                }));
                examined.extend(
                    started
                        .into_iter()
                        .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
                );
            });
        }
        fault_twins(&mut examined);
        examined
    }

    fn examine(&self, tier: Tier, name: &str, folder: &Path, standing: Option<Standing<'_>>) -> Plugin {
        let mut info = PluginInfo {
            name: name.to_owned(),
            tier,
            folder: folder.to_owned(),
            status: Status::Loaded,
            digest: None,
            about: About::default(),
            origin: None,
            cause_of_change: None,
            faults: Vec::new(),
            warnings: Vec::new(),
        };
        let Some(standing) = standing else {
            return Plugin { info: PluginInfo { status: Status::Disabled, ..info }, loaded: None };
        };
        let snapshot = self.host.snapshot(tier, name, folder);
        info.digest = snapshot.as_ref().ok().filter(|it| it.unread.is_empty()).map(|it| it.digest.clone());
        info.about = snapshot.iter().flat_map(About::read).next().unwrap_or_default();

        match standing {
            Standing::UsersOwn(extent) => return self.load(info, snapshot, extent),
            Standing::Trusted(digest) if digest.is_some() && digest == info.digest() => {
                return self.load(info, snapshot, Extent::Whole);
            }
            // A gated file that is changed or gone is no fault here, since only the host knows whether it held a guard.
            Standing::Trusted(_) if self.host.is_gated(name) && self.host.gated_path(name).is_none() => {
                info.status = Status::Missing;
            }
            Standing::Trusted(digest) if self.host.is_gated(name) => {
                info.status = Status::Changed;
                let uncovered = snapshot.as_ref().ok().zip(digest).and_then(|(it, old)| it.companions_outside(old));
                info.cause_of_change = uncovered.map(|names| {
                    format!("its trust must now cover the files that it runs ({:.300})", unambiguous(&names.join(", ")))
                });
                info.warnings.extend(snapshot.err());
            }
            Standing::Trusted(_) if is_absent(folder) => {
                info.status = Status::Missing;
                info.faults.push(format!("plugin `{name}`: it is trusted, but {} is gone", folder.display()));
            }
            Standing::Trusted(_) => {
                let cause = String::from_iter(snapshot.err().map(|cause| format!(": {cause}")));
                info.status = Status::Changed;
                info.faults
                    .push(format!("plugin `{name}`: none of it runs, as it has changed since it was trusted{cause}"));
            }
            Standing::Untrusted(error) => {
                info.status = Status::Untrusted;
                let refusal = snapshot.map(|snapshot| Layout::read(&self.host, &snapshot).refusal(&self.host));
                info.warnings.extend(refusal.unwrap_or_else(Some));
                info.warnings.extend(error.map(|error| format!("nothing is trusted: {error}")));
            }
        }
        Plugin { info, loaded: None }
    }

    /// Starts a plugin that may run, unless it runs already.
    fn load(&self, mut info: PluginInfo, snapshot: Result<Snapshot, String>, extent: Extent) -> Plugin {
        if extent == Extent::Guards {
            info.status = Status::Shadowed;
        }
        if self.host.options.is_dormant || self.host.is_gated(&info.name) {
            return Plugin { info, loaded: None };
        }
        let previous = self.plugins.get(&(info.tier, info.name.clone()));
        let previous = previous.filter(|previous| previous.loaded.as_ref().is_some_and(|old| old.extent == extent));
        let is_current =
            |old: &&Plugin| info.digest.is_some() && old.info.digest == info.digest && old.info.faults.is_empty();
        if let Some(previous) = previous.filter(is_current) {
            return previous.clone();
        }

        let mut loaded = Arc::new(load::load(&self.host, info.tier, &info.name, snapshot, extent));
        (info.faults, info.warnings) = (loaded.faults.clone(), loaded.warnings.clone());
        if !info.faults.is_empty() {
            if extent == Extent::Whole {
                info.status = Status::Broken;
            }
            if let Some(working) = previous
                .and_then(|previous| previous.loaded.as_ref())
                .filter(|old| info.tier == Tier::User && old.faults.is_empty())
            {
                info.warnings.push(format!("plugin `{}`: its previous version still runs", info.name));
                loaded = Arc::clone(working);
            }
        }
        Plugin { info, loaded: Some(loaded) }
    }
}

/// Gives a fault to each plugin of a tier that may run, if its name differs only in case from that of another such.
fn fault_twins(tier: &mut [(Key, Plugin)]) {
    let may_run = |plugin: &Plugin| matches!(plugin.info.status, Status::Loaded | Status::Broken | Status::Shadowed);
    let (keys, plugins): (Vec<_>, Vec<_>) =
        tier.iter_mut().filter(|(_, plugin)| may_run(plugin)).map(|(key, plugin)| (&*key, plugin)).unzip();
    let twins = BTreeMap::from_iter(case::twins(keys.iter().map(|(_, name)| name.as_str())));
    for Plugin { info, .. } in plugins {
        let Some(twin) = twins.get(info.name.as_str()) else { continue };
        info.faults.push(format!("plugin `{}`: its name differs only in case from `{twin}`; rename one", info.name));
        if info.status == Status::Loaded {
            info.status = Status::Broken;
        }
    }
}
