//! Extensions that users drop in, as Luau, WebAssembly, Python or executables, with no build step.
//!
//! ```no_run
//! let builder = hookpoint::Plugins::builder().user_dir("/home/me/.shop").project_dir(".shop");
//! // This fails if a plugin is broken, or no longer what was trusted, since it may have held a guard.
//! let plugins = builder.load()?;
//! for plugin in plugins.list() {
//!     println!("{}: {}", plugin.name(), plugin.status());
//! }
//! // They are attached until `plugins` is dropped.
//! # Ok::<(), hookpoint::plugins::PluginError>(())
//! ```
//!
//! A plugin is a folder under `plugins/`, in the user's folder or the project's. The user's plugins always load. A
//! project's plugins load only once their exact bytes are [trusted](Plugins::trust). Luau and WebAssembly run in a
//! sandbox. Python and executables do not, and can do whatever their user can.

mod about;
mod barrier;
mod base;
mod builder;
mod case;
mod catalogue;
mod checks;
#[cfg(feature = "clap")]
mod command;
mod faults;
mod functions;
mod host;
mod identifier;
mod kit;
mod layout;
mod load;
mod nearest;
mod observer;
mod report;
mod responder;
mod runtime;
mod settings;
mod sharing;
mod system;
mod target;
mod trust;
mod watch;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use builder::Builder;
use catalogue::{Catalogue, Recheck};
#[cfg(feature = "clap")]
pub use command::{Command, Console};
pub use functions::Function;
use host::Host;
pub use kit::{Reference, Scaffold};
use layout::Layout;
use nearest::nearest;
pub use report::{Notice, NoticeKind, PluginError, PluginInfo, Status};
pub use sharing::{Fetched, Origin, Source};
use trust::{Disabled, Store, Trusted};
pub use trust::{Review, ReviewedFile};

use crate::plugins::base::{Point, Tier};

/// The plugins of a user and a project. They stay attached, and their processes run, until this value is dropped.
#[must_use = "dropping it detaches the plugins; keep it in a variable"]
pub struct Plugins {
    // Declared first, so that no reload begins while the other fields are dropped.
    watcher: Mutex<Option<watch::Watcher>>,
    catalogue: Arc<Mutex<Catalogue>>,
    host: Arc<Host>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Plugins {
    /// Returns a builder, with which the host says where plugins are and what it offers them.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Lists every plugin that was found or is trusted, whether or not it is loaded.
    ///
    /// The user's plugins come first and then the project's, each sorted by name.
    pub fn list(&self) -> Vec<PluginInfo> {
        let mut listed = lock(&self.catalogue).list();
        self.host.add_origins(&mut listed);
        listed
    }

    /// Lists all that has kept plugins from doing their work: the [load faults](Self::load_faults), and then each
    /// extension that has broken on a call, with a count of such calls and the first cause.
    ///
    /// A point that cannot fail goes on without an extension that breaks, so check this before you report that a job
    /// has succeeded. Calls are counted from the last [`reload`](Self::reload), or else from the start.
    pub fn faults(&self) -> Vec<String> {
        [self.load_faults(), self.host.faults.of_calls()].concat()
    }

    /// Lists every reason why a guard that the user relies on may be absent or out of date.
    ///
    /// These are the [faults of each plugin](PluginInfo::faults), a trust store that cannot be read, and the error of
    /// the last reload. A guard that breaks on a call is not among them, since it refuses that call itself. This method
    /// never waits for a reload, so a host can check it before each call.
    pub fn load_faults(&self) -> Vec<String> {
        self.host.faults.of_loading()
    }

    /// Reads a project's plugin, for the user to look at before they trust it. None of its code runs.
    ///
    /// # Errors
    ///
    /// Fails if there is no such plugin, or if it contains a symlink or a special file, or is too large. With
    /// [`sandboxed_only`](Builder::sandboxed_only), also fails if the plugin is not sandboxed.
    pub fn review(&self, name: &str) -> Result<Review, PluginError> {
        let is_users = self.folder_of(Tier::User, name).is_ok();
        let folder = self.folder_of(Tier::Project, name).map_err(|missing| match is_users {
            true => PluginError::new(format!("there is no project plugin `{name}`, and the user's needs no trust")),
            false => missing,
        })?;
        let snapshot = self.host.snapshot(Tier::Project, name, &folder).map_err(PluginError::new)?;
        let earlier = self.host.trusted_listing(name);
        Review::new(&self.host, name, folder, snapshot, earlier, is_users).map_err(PluginError::new)
    }

    /// Trusts the bytes that were reviewed, and loads the plugin if its files have not changed since.
    ///
    /// # Errors
    ///
    /// Fails if the trust store cannot be read or written. The store is then left as it is.
    pub fn trust(&self, review: &Review) -> Result<(), PluginError> {
        let project = self.host.project_key()?;
        Trusted::edit(&self.host.user_dir, |trusted| {
            if let Some(file) = review.files().next().filter(|_| self.host.is_gated(review.name())) {
                self.host.keep_copy(review.name(), review.digest(), file.bytes())?;
            }
            self.host.keep_listing(review.name(), &review.snapshot)?;
            trusted.projects.entry(project).or_default().insert(review.name().to_owned(), review.digest().to_owned());
            Ok(())
        })?;
        self.refresh()
    }

    /// Reads a [gated file](Builder::gated_file). Returns `None` unless the file is trusted as it is now, and not
    /// disabled.
    ///
    /// The returned bytes are the ones whose digest was checked, so use them and do not open the file again.
    pub fn trusted_file(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.host.gated_path(name)?;
        let trusted = self.digest_in_force(name)?;
        let snapshot = self.host.snapshot(Tier::Project, name, &path).ok()?;
        snapshot.files.into_iter().next().filter(|_| snapshot.digest == trusted).map(|file| file.bytes)
    }

    /// Returns a [gated file](Builder::gated_file) as it was when the user trusted it, even if it has changed or gone
    /// since. Use it to tell whether the file has lost a guard.
    ///
    /// Returns `None` if the file is disabled or was never trusted, or if the user's folder has no copy of it.
    pub fn last_trusted_file(&self, name: &str) -> Option<Vec<u8>> {
        self.host.read_copy(name, &self.digest_in_force(name)?)
    }

    /// The digest that is trusted under `name`, unless that name is disabled.
    fn digest_in_force(&self, name: &str) -> Option<String> {
        let project = self.host.project_key().ok()?;
        let trusted = Trusted::read(&self.host.user_dir).ok()?.projects.remove(&project)?.remove(name)?;
        let disabled = Disabled::read(&self.host.user_dir).ok()?.projects.remove(&project).unwrap_or_default();
        (!disabled.contains(name)).then_some(trusted)
    }

    /// Revokes trust in a project's plugin, and unloads it. Its files need not exist.
    ///
    /// # Errors
    ///
    /// Fails if the plugin is not trusted, or if the trust store cannot be read or written.
    pub fn revoke(&self, name: &str) -> Result<(), PluginError> {
        let project = self.host.project_key()?;
        Trusted::edit(&self.host.user_dir, |trusted| {
            let keys = [project.as_str()].into_iter().chain(self.host.former_project_key());
            let removed = keys.filter_map(|key| trusted.projects.get_mut(key)?.remove(name)).count();
            trusted.projects.retain(|_, plugins| !plugins.is_empty());
            match removed {
                0 => Err(PluginError::new(format!("no plugin `{name}` is trusted in {project}"))),
                _ => Ok(()),
            }
        })?;
        self.host.remove_copy(name);
        self.refresh()
    }

    /// Unloads the plugin of this name, and keeps it from loading in later runs.
    ///
    /// If both tiers have a plugin of this name, the project's is disabled if it was trusted and is not disabled yet.
    /// Otherwise the user's is. A trusted plugin's files need not exist.
    ///
    /// # Errors
    ///
    /// Fails if there is no such plugin, or if the choice cannot be saved.
    pub fn disable(&self, name: &str) -> Result<(), PluginError> {
        self.set_disabled(name, true)
    }

    /// Undoes [`disable`](Self::disable). A project's plugin still needs trust.
    ///
    /// # Errors
    ///
    /// Fails if there is no such plugin, or if the choice cannot be saved.
    pub fn enable(&self, name: &str) -> Result<(), PluginError> {
        self.set_disabled(name, false)
    }

    /// Reads both folders again, and updates the loaded plugins to match.
    ///
    /// If a user's plugin no longer loads, its previous version stays attached. While any plugin has a
    /// [load fault](Self::load_faults), every point that a plugin could guard refuses its calls, unless the host
    /// [tolerates faults](Builder::tolerate_faults).
    ///
    /// The count of calls on which extensions [broke](Self::faults) begins again.
    ///
    /// # Errors
    ///
    /// Fails if the user's folder of plugins or the list of disabled plugins cannot be read, and the same plugins then
    /// stay attached. Also fails if the host [is interrupted](Builder::interrupt_when) or, unless it
    /// [tolerates faults](Builder::tolerate_faults), if a load fault remains after the reload.
    pub fn reload(&self) -> Result<(), PluginError> {
        self.host.faults.forget_calls();
        self.read_folders(Recheck::All)
    }

    /// Resumes calling the observers that are [resting](Builder::rest_failing_observers).
    ///
    /// Call this when a new piece of work begins, to end their pause early.
    pub fn retry_observers(&self) {
        self.host.observer_retries.fetch_add(1, Relaxed);
    }

    /// From now on, reloads the user's plugins when their files change.
    ///
    /// A fault has the same effect as after [`reload`](Self::reload). The user's `plugins` folder need not exist yet.
    ///
    /// # Errors
    ///
    /// Fails if the system refuses to watch the folder.
    pub fn watch(&self) -> Result<(), PluginError> {
        let mut watcher = lock(&self.watcher);
        if watcher.is_none() {
            *watcher = Some(watch::start(&self.host, Arc::downgrade(&self.catalogue))?);
        }
        Ok(())
    }

    /// Writes a Python extension that does nothing yet into the user's plugin `name`, and returns its path.
    ///
    /// `point` is a short name or a key, with or without `/start` or `/end`. The leading parts of a key may be left
    /// out, as long as the rest matches only one point.
    ///
    /// # Errors
    ///
    /// Fails if the name or the point is invalid, if the host runs no Python, or if the file already exists or cannot
    /// be written.
    pub fn scaffold(&self, name: &str, point: &str) -> Result<PathBuf, PluginError> {
        self.write_scaffold(&Scaffold::new(name, point))
    }

    /// Like [`scaffold`](Self::scaffold), in Luau.
    ///
    /// # Errors
    ///
    /// Fails if the name or the point is invalid, if the feature `luau` is off, or if the file already exists or cannot
    /// be written.
    pub fn scaffold_luau(&self, name: &str, point: &str) -> Result<PathBuf, PluginError> {
        self.write_scaffold(&Scaffold::new(name, point).luau())
    }

    /// Like [`scaffold`](Self::scaffold), with a choice of language and tier.
    ///
    /// # Errors
    ///
    /// Fails if the name or the point is invalid, if the host does not run that language, or if the file already exists
    /// or cannot be written.
    pub fn write_scaffold(&self, scaffold: &Scaffold) -> Result<PathBuf, PluginError> {
        scaffold.write(&self.host)
    }

    /// Describes the points that plugins may hook and that [match](Point::matches) `glob`, for plugins' authors.
    pub fn reference(&self, glob: &str) -> Reference {
        Reference::of(&self.host, glob)
    }

    /// Lists the points that plugins may hook: those that are [exposed](Builder::expose), or all points by default.
    pub fn points(&self) -> impl Iterator<Item = Point> + use<> {
        Vec::from_iter(self.host.points()).into_iter()
    }

    /// Writes the Python packages that a plugin imports into `folder`, for editors, type checkers and tests.
    ///
    /// The packages are `hookpoint`, with this host's points, shapes and functions, and the host's own
    /// [modules](Builder::python_module). Without the feature `schemas`, every shape is `Any`.
    ///
    /// # Errors
    ///
    /// Fails if a file cannot be written, or would replace a file that this function did not write.
    pub fn write_sdk(&self, folder: impl AsRef<Path>) -> Result<(), PluginError> {
        kit::write_sdk(&self.host, folder.as_ref())
    }

    /// Installs the packages in a plugin's `requirements.txt` into a Python environment of its own, and reloads.
    ///
    /// This runs `pip`, which downloads and may run code that the user's trust does not cover. Its output arrives as
    /// [notices](Builder::on_notice). If both tiers have a plugin of this name, the project's is chosen if it is
    /// trusted.
    ///
    /// # Errors
    ///
    /// Fails if there is no such plugin, if it is not allowed to run or has no `requirements.txt`, or if `pip` fails.
    /// Any earlier environment then stays as it was.
    pub fn install(&self, name: &str) -> Result<(), PluginError> {
        let read = |tier| self.host.snapshot(tier, name, &self.folder_of(tier, name)?).map_err(PluginError::new);
        let trusted = self.host.trusted_digests()?.remove(name).flatten();
        let (tier, snapshot) = match read(Tier::Project) {
            Ok(snapshot) if Some(&snapshot.digest) == trusted.as_ref() => (Tier::Project, snapshot),
            _ if self.folder_of(Tier::Project, name).is_ok() && self.folder_of(Tier::User, name).is_err() => {
                let command = self.host.command(&format!("trust {name}"));
                return Err(PluginError::new(format!("plugin `{name}` is not trusted as it is now; see {command}")));
            }
            _ => (Tier::User, read(Tier::User)?),
        };
        let refusal = Layout::read(&self.host, &snapshot).refusal(&self.host);
        let installed = refusal.map_or_else(|| runtime::Source::new(&self.host, tier, name, &snapshot).install(), Err);
        installed.map_err(|cause| PluginError::new(format!("plugin `{name}`: {cause}")))?;
        self.refresh()
    }

    fn read_folders(&self, recheck: Recheck) -> Result<(), PluginError> {
        lock(&self.catalogue).refresh(recheck)?;
        match self.load_faults() {
            _ if self.host.is_interrupted() => Err(PluginError::new("interrupted while loading plugins")),
            faults if faults.is_empty() || self.host.options.tolerates_faults => Ok(()),
            faults => Err(PluginError::new(faults.join("\n"))),
        }
    }

    /// Reloads without failing on faults, since a change to one plugin has succeeded whatever faults the others have.
    fn refresh(&self) -> Result<(), PluginError> {
        lock(&self.catalogue).refresh(Recheck::All)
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
        let user = self.folder_of(Tier::User, name);
        let is_trusted = self.host.trusted_digests().is_ok_and(|trusted| trusted.contains_key(name));
        let disabled = Disabled::read(&self.host.user_dir)?;
        let of_project = self.host.project_key().ok().and_then(|project| disabled.projects.get(&project));
        let is_off_in_project = of_project.is_some_and(|names| names.contains(name));

        // A plugin whose files are gone can still be named, if it is recorded as trusted or disabled.
        let in_project = is_trusted || is_off_in_project || self.folder_of(Tier::Project, name).is_ok();
        let in_user = user.is_ok() || disabled.user.contains(name);
        if !in_user && !in_project {
            return user.map(drop);
        }
        let means_project = in_project && (user.is_err() || (is_trusted && !is_off_in_project));
        let (is_users, is_projects) = if is_disabled { (!means_project, means_project) } else { (in_user, in_project) };
        let project = is_projects.then(|| self.host.project_key()).transpose()?;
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
        self.refresh()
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
