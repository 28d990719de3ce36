//! Extensions that users drop in, as Python files or executables, with no build step.
//!
//! ```no_run
//! let plugins = hookpoint::Plugins::builder().user_dir("/home/me/.shop").project_dir(".shop").load()?;
//! for plugin in plugins.list() {
//!     println!("{}: {}", plugin.name(), plugin.status());
//! }
//! // They are attached until `plugins` is dropped.
//! # Ok::<(), hookpoint::plugins::PluginError>(())
//! ```
//!
//! A plugin is a folder under `plugins/` in either place. The user's always load. A project's load
//! only once their exact bytes are [trusted](Plugins::trust). That is no sandbox: a plugin that
//! runs can do whatever its user can.

#[cfg(not(unix))]
compile_error!("the `plugins` feature of hookpoint needs a Unix system");

mod builder;
mod catalogue;
mod executable;
mod layout;
mod load;
mod process;
mod report;
mod responder;
mod scaffold;
mod snapshot;
mod store;
mod watch;
mod worker;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use builder::Builder;
use builder::Host;
use catalogue::{Catalogue, Recheck};
pub use report::{Notice, NoticeKind, PluginError, PluginInfo, Review, ReviewedFile, Status};
use store::{Disabled, Store, Trusted};

use crate::{Phase, Tier};

/// The plugins of a user and a project. They are attached, and their processes run, until this is dropped.
#[must_use = "dropping it detaches the plugins; keep it in a variable"]
pub struct Plugins {
    // First, so that no reload begins while the rest is dropped.
    watcher: Mutex<Option<watch::Watcher>>,
    catalogue: Arc<Mutex<Catalogue>>,
    host: Arc<Host>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The end of a message that suggests the nearest candidate, if there is any.
fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    // A key is often written without its first parts.
    let distance = |candidate: &&str| {
        let tails = candidate.match_indices(['_', ':']).map(|(at, _)| &candidate[at + 1..]).chain([*candidate]);
        tails.map(|tail| strsim::levenshtein(tail, given)).min()
    };
    let nearest = candidates.into_iter().min_by_key(distance);
    nearest.map(|nearest| format!("; the nearest is `{nearest}`")).unwrap_or_default()
}

impl Plugins {
    /// Begins to say where plugins are, and what the host offers them.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Every plugin that was found, loaded or not: the user's and then the project's, by name.
    pub fn list(&self) -> Vec<PluginInfo> {
        lock(&self.catalogue).list()
    }

    /// Reads a project's plugin, for the user to look at before they trust it. Nothing of it runs.
    ///
    /// # Errors
    ///
    /// If there is no such plugin, or it has a symlink, a special file, or too much in it.
    pub fn review(&self, name: &str) -> Result<Review, PluginError> {
        let is_users = self.folder_of(Tier::User, name).is_ok();
        let folder = self.folder_of(Tier::Project, name).map_err(|missing| match is_users {
            true => PluginError::new(format!("there is no project plugin `{name}`, and the user's needs no trust")),
            false => missing,
        })?;
        let snapshot = self.host.snapshot(Tier::Project, name, &folder).map_err(PluginError::new)?;
        Ok(Review::new(name, folder, snapshot, is_users))
    }

    /// Trusts the bytes that were reviewed, and loads the plugin if it still has them.
    ///
    /// # Errors
    ///
    /// If the trust store cannot be read or written. It is then left as it is.
    pub fn trust(&self, review: &Review) -> Result<(), PluginError> {
        let project = self.host.project_key()?;
        Trusted::edit(&self.host.user_dir, |trusted| {
            trusted.projects.entry(project).or_default().insert(review.name().to_owned(), review.digest().to_owned());
            Ok(())
        })?;
        self.reload()
    }

    /// Reads a [gated file](Builder::gated_file), if at this moment it is trusted and not disabled.
    ///
    /// These are the very bytes whose digest was checked, so use them and do not open the file.
    pub fn trusted_file(&self, name: &str) -> Option<Vec<u8>> {
        let (path, project) = (self.host.gated_path(name)?, self.host.project_key().ok()?);
        let trusted = Trusted::read(&self.host.user_dir).ok()?.projects.remove(&project)?.remove(name)?;
        let disabled = Disabled::read(&self.host.user_dir).ok()?.projects.remove(&project).unwrap_or_default();
        let mut snapshot = self.host.snapshot(Tier::Project, name, &path).ok()?;
        snapshot.files.pop().filter(|_| snapshot.digest == trusted && !disabled.contains(name)).map(|file| file.bytes)
    }

    /// Takes trust in a project's plugin back, and unloads it.
    ///
    /// # Errors
    ///
    /// If it is not trusted, or the trust store cannot be read or written.
    pub fn revoke(&self, name: &str) -> Result<(), PluginError> {
        let project = self.host.project_key()?;
        Trusted::edit(&self.host.user_dir, |trusted| {
            let removed = trusted.projects.get_mut(&project).and_then(|plugins| plugins.remove(name));
            trusted.projects.retain(|_, plugins| !plugins.is_empty());
            removed.map(drop).ok_or_else(|| PluginError::new(format!("no plugin `{name}` is trusted in {project}")))
        })?;
        self.reload()
    }

    /// Unloads the plugin of this name, now and in later runs. Of two, it is the one that runs.
    ///
    /// # Errors
    ///
    /// If there is none, or the choice cannot be saved.
    pub fn disable(&self, name: &str) -> Result<(), PluginError> {
        self.set_disabled(name, true)
    }

    /// Undoes [`disable`](Self::disable). A project's plugin still needs trust.
    ///
    /// # Errors
    ///
    /// If there is no such plugin, or the choice cannot be saved.
    pub fn enable(&self, name: &str) -> Result<(), PluginError> {
        self.set_disabled(name, false)
    }

    /// Looks at both folders again. A user's plugin that no longer loads keeps its previous version.
    ///
    /// # Errors
    ///
    /// If a folder of plugins, or the list of disabled ones, cannot be read.
    pub fn reload(&self) -> Result<(), PluginError> {
        lock(&self.catalogue).refresh(Recheck::All)
    }

    /// From now on, reloads the user's plugins when their files change.
    ///
    /// It does nothing if the user's `plugins` folder does not exist.
    ///
    /// # Errors
    ///
    /// If the system refuses to watch the folder.
    pub fn watch(&self) -> Result<(), PluginError> {
        let mut watcher = lock(&self.watcher);
        if watcher.is_none() {
            *watcher = watch::start(&self.host, Arc::downgrade(&self.catalogue))?;
        }
        Ok(())
    }

    /// Writes a Python extension that does nothing yet into the user's plugin `name`, and returns its path.
    ///
    /// `point` is a key, a key with `/start` or `/end`, or a short name.
    ///
    /// # Errors
    ///
    /// If the name or the point is wrong, or the file exists or cannot be written.
    pub fn scaffold(&self, name: &str, point: &str) -> Result<PathBuf, PluginError> {
        let target = match self.host.target(point) {
            Err(_) if point.contains("::") && !point.contains('/') => {
                self.host.target(&format!("{point}/{}", Phase::Start))
            }
            other => other,
        };
        scaffold::write(&self.host.user_dir, name, target.map_err(PluginError::new)?)
    }

    fn folder_of(&self, tier: Tier, name: &str) -> Result<PathBuf, PluginError> {
        let found = self.host.folders(tier)?;
        let missing = || {
            PluginError::new(format!(
                "there is no {tier} plugin `{name}`{}",
                nearest(name, found.keys().map(String::as_str))
            ))
        };
        found.get(name).cloned().ok_or_else(missing)
    }

    fn set_disabled(&self, name: &str, is_disabled: bool) -> Result<(), PluginError> {
        let (user, project) = (self.folder_of(Tier::User, name), self.folder_of(Tier::Project, name));
        if let (Err(missing), Err(_)) = (&user, &project) {
            return Err(missing.clone());
        }
        let runs = |plugin: &PluginInfo| {
            plugin.name == name
                && plugin.tier == Tier::Project
                && matches!(plugin.status, Status::Loaded | Status::Broken)
        };
        let means_project = user.is_err() || self.list().iter().any(runs);
        let is_users = user.is_ok() && !(is_disabled && means_project);
        let project =
            (project.is_ok() && (means_project || !is_disabled)).then(|| self.host.project_key()).transpose()?;
        Disabled::edit(&self.host.user_dir, |disabled| {
            let of_project = project.map(|project| disabled.projects.entry(project).or_default());
            for names in of_project.into_iter().chain(is_users.then_some(&mut disabled.user)) {
                if is_disabled {
                    names.insert(name.to_owned())
                } else {
                    names.remove(name)
                };
            }
            Ok(())
        })?;
        self.reload()
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugins")
            .field("user_dir", &self.host.user_dir)
            .field("project_dir", &self.host.project_dir)
            .finish_non_exhaustive()
    }
}
