//! What the host says about itself.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::{fmt, fs, io};

use super::catalogue::Catalogue;
use super::snapshot::Snapshot;
use super::store::is_absent;
use super::{Notice, NoticeKind, PluginError, PluginInfo, Plugins, Status, nearest, project};
use crate::chain::{Site, registry};
use crate::{AttachError, Phase, Tier};

type Listener = Box<dyn Fn(&Notice<'_>) + Send + Sync>;
type Condition = Box<dyn Fn() -> bool + Send + Sync>;

/// The options of [`Plugins`].
#[derive(Default)]
#[must_use]
pub struct Builder {
    user_dir: Option<PathBuf>,
    project_dir: Option<PathBuf>,
    gated_files: BTreeSet<String>,
    short_names: BTreeMap<String, (String, Phase)>,
    modules: Vec<(String, String)>,
    listener: Option<Listener>,
    interruption: Option<Condition>,
    is_dormant: bool,
    fails_on_faults: bool,
}

pub(super) struct Host {
    pub user_dir: PathBuf,
    /// Canonical. `None` if there is none, or it is the user's.
    pub project_dir: Option<PathBuf>,
    /// The project's folder as the host named it, if that is a symlink.
    pub project_link: Option<PathBuf>,
    pub gated_files: BTreeSet<String>,
    /// Each one's name and source, in the order given.
    pub modules: Vec<(String, String)>,
    pub is_dormant: bool,
    pub fails_on_faults: bool,
    /// How often [`Plugins::retry_observers`] has been called.
    pub observer_retries: AtomicU64,
    short_names: BTreeMap<String, (String, Phase)>,
    listener: Option<Listener>,
    interruption: Option<Condition>,
}

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub site: &'static Site,
    pub phase: Phase,
}

impl Builder {
    /// The folder whose `plugins/` always load. Trust and plugins' data are kept in it too. Required.
    pub fn user_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.user_dir = Some(folder.into());
        self
    }

    /// The folder whose `plugins/` load once trusted. It is never created, and need not exist.
    pub fn project_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.project_dir = Some(folder.into());
        self
    }

    /// Puts the file `name` in the project's folder, such as a list of programs to start, behind the trust gate.
    ///
    /// It is listed, reviewed, trusted and disabled as a project's plugin of that name would be, and
    /// a folder of that name under `plugins/` is ignored. Read it with [`Plugins::trusted_file`].
    pub fn gated_file(mut self, name: impl Into<String>) -> Self {
        self.gated_files.insert(name.into());
        self
    }

    /// Lets `register_callback(name, …)` stand for a phase of the point `key`.
    pub fn short_name(mut self, name: impl Into<String>, key: impl Into<String>, phase: Phase) -> Self {
        self.short_names.insert(name.into(), (key.into(), phase));
        self
    }

    /// Adds a Python module of the host's own, which every plugin can import as `name`.
    ///
    /// It may define `ADAPTERS`, a dict from short names to functions. Such a function runs after
    /// each callback of that name, picks its parameters by name too, gets what the callback
    /// returned as `returned`, and returns in its place. A callback that the module registers for a
    /// plugin's function may name it in the attribute `stands_for`, so that messages cite that.
    /// Of two modules' adapters for one short name, the later counts.
    pub fn python_module(mut self, name: impl Into<String>, source: impl Into<String>) -> Self {
        self.modules.push((name.into(), source.into()));
        self
    }

    /// Receives, on any thread, what plugins print and what goes wrong with them while they run.
    ///
    /// It must not call the [`Plugins`]. Without one, each notice is a line on standard error, and
    /// so is each fault, warning and untrusted plugin that [`load`](Self::load) finds. With one,
    /// take those from [`Plugins::list`].
    pub fn on_notice(mut self, listener: impl Fn(&Notice<'_>) + Send + Sync + 'static) -> Self {
        self.listener = Some(Box::new(listener));
        self
    }

    /// Ends each wait for a plugin while `is_interrupted` returns true, as it might after Ctrl-C.
    ///
    /// It is asked every 20 ms, on any thread. A call that is under way gets a quarter of a second
    /// to finish, and then its process is ended and it fails. A call that begins meanwhile, to
    /// clean up, gets two seconds. An interrupted guard refuses, even if it is `optional`.
    pub fn interrupt_when(mut self, is_interrupted: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.interruption = Some(Box::new(is_interrupted));
        self
    }

    /// Runs and attaches nothing, for a host that only trusts, revokes, disables or scaffolds.
    ///
    /// A plugin that would load is then listed as loaded, though it may be broken.
    pub fn dormant(mut self) -> Self {
        self.is_dormant = true;
        self
    }

    /// Makes any of the [`faults`](Plugins::faults) an error of [`load`](Self::load) and [`Plugins::reload`].
    ///
    /// Call it unless the host may run without its users' guards. A guard is absent if it names a
    /// point that the host has renamed, for instance, or if its plugin has changed since it was trusted.
    /// A plugin that was never trusted is no fault, and neither is a disabled one.
    ///
    /// A [`dormant`](Self::dormant) host ignores this, so that it can trust, revoke or disable the plugin at fault.
    pub fn fail_on_faults(mut self) -> Self {
        self.fails_on_faults = true;
        self
    }

    /// Finds the plugins, and loads and attaches those that may run.
    ///
    /// A fault in a plugin is an error only with [`fail_on_faults`](Self::fail_on_faults). The
    /// message then has a line for each, and nothing stays attached.
    ///
    /// # Errors
    ///
    /// If no user folder was given, a short name stands for no point, a Python module's name will
    /// not do, or the user's folder of plugins or the list of disabled ones cannot be read.
    pub fn load(self) -> Result<Plugins, PluginError> {
        self.check()?;
        let user_dir = self.user_dir.ok_or_else(|| PluginError::new("plugins need a user folder: call `user_dir`"))?;
        let user_dir =
            user_dir.canonicalize().or_else(|_| path::absolute(&user_dir)).map_err(PluginError::at(&user_dir))?;
        let (project_dir, project_link) = self.project_dir.as_deref().map(project::locate).unwrap_or_default();

        let host = Arc::new(Host {
            project_dir: project_dir.filter(|folder| *folder != project::canonical(&user_dir)),
            fails_on_faults: self.fails_on_faults && !self.is_dormant,
            user_dir,
            project_link,
            gated_files: self.gated_files,
            modules: self.modules,
            is_dormant: self.is_dormant,
            observer_retries: AtomicU64::new(0),
            short_names: self.short_names,
            listener: self.listener,
            interruption: self.interruption,
        });
        let faults = Arc::default();
        let catalogue = Arc::new(Mutex::new(Catalogue::new(Arc::clone(&host), Arc::clone(&faults))));
        let plugins = Plugins { watcher: Mutex::default(), catalogue, faults, host };
        plugins.reload()?;
        // A guard that did not load must not go unnoticed under a host that never looks.
        if plugins.host.listener.is_none() && !plugins.host.is_dormant {
            let listed = plugins.list();
            listed.iter().for_each(|plugin| plugins.host.tell_of(plugin));
            for fault in plugins.faults().iter().filter(|fault| !listed.iter().any(|it| it.faults.contains(fault))) {
                plugins.host.notify(NoticeKind::Fault, "plugins", fault);
            }
        }
        Ok(plugins)
    }

    /// The host's own mistakes, which would otherwise surface as faults of its users' plugins.
    fn check(&self) -> Result<(), PluginError> {
        for (name, (key, phase)) in &self.short_names {
            // A key that several points have is refused only to the plugins that use it.
            if let Err(AttachError::UnknownPoint { .. }) = registry::by_key(key) {
                Target::new(key, *phase).map_err(|cause| PluginError::new(format!("short name `{name}`: {cause}")))?;
            }
        }
        let mut taken = BTreeSet::from(["hookpoint"]);
        for (name, _) in &self.modules {
            let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_identifier || !taken.insert(name) {
                return Err(PluginError::new(format!(
                    "`{name}` will not do as a Python module's name: use an identifier that no other module has"
                )));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("user_dir", &self.user_dir)
            .field("project_dir", &self.project_dir)
            .finish_non_exhaustive()
    }
}

impl Host {
    /// The plugins of a tier, by name. A project's include its gated files.
    pub fn folders(&self, tier: Tier) -> Result<BTreeMap<String, PathBuf>, PluginError> {
        let mut found = self.plugin_folders(tier)?;
        found.retain(|name, _| !self.gated_files.contains(name));
        if tier == Tier::Project {
            found.extend(self.gated_files.iter().filter_map(|name| Some((name.clone(), self.gated_path(name)?))));
        }
        Ok(found)
    }

    /// Where the gated file `name` is, if the project has anything of that name.
    pub fn gated_path(&self, name: &str) -> Option<PathBuf> {
        let path = self.project_dir.as_ref()?.join(self.gated_files.get(name)?);
        path.symlink_metadata().is_ok().then_some(path)
    }

    /// Reads one of the [`folders`](Self::folders).
    pub fn snapshot(&self, tier: Tier, name: &str, path: &Path) -> Result<Snapshot, String> {
        if self.gated_files.contains(name) { Snapshot::of_file(path, name) } else { Snapshot::take(path, tier) }
    }

    fn plugin_folders(&self, tier: Tier) -> Result<BTreeMap<String, PathBuf>, PluginError> {
        let root = if tier == Tier::User { Some(&self.user_dir) } else { self.project_dir.as_ref() };
        let Some(root) = root.map(|root| root.join("plugins")) else { return Ok(BTreeMap::new()) };
        let entries = match fs::read_dir(&root) {
            Err(_) if is_absent(&root) => return Ok(BTreeMap::new()),
            // A project matters only for what was trusted in it, and those plugins are looked for by name.
            Err(_) if tier == Tier::Project => return Ok(BTreeMap::new()),
            entries => {
                entries.and_then(|entries| entries.collect::<io::Result<Vec<_>>>()).map_err(PluginError::at(&root))?
            }
        };
        let named = entries.iter().map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
        // A link that leads nowhere, or a loose Python file, was meant as a plugin and is worth a fault.
        Ok(named
            .filter(|(name, path)| {
                !name.starts_with('.') && name != "__pycache__" && (!path.is_file() || name.ends_with(".py"))
            })
            .collect())
    }

    /// Resolves a short name, `key/start` or `key/end`.
    pub fn target(&self, written: &str) -> Result<Target, String> {
        match (self.short_names.get(written), written.rsplit_once('/')) {
            (Some((key, phase)), _) => Target::new(key, *phase),
            (None, Some((key, "start"))) => Target::new(key, Phase::Start),
            (None, Some((key, "end"))) => Target::new(key, Phase::End),
            (None, Some((_, "around"))) => Err(super::layout::NO_WRAPPERS.to_owned()),
            _ if written.contains("::") => Err(format!("`{written}` must end in `/start` or `/end`")),
            _ => Err(format!(
                "there is no short name `{written}`{}",
                nearest(written, self.short_names.keys().map(String::as_str))
            )),
        }
    }

    fn tell_of(&self, plugin: &PluginInfo) {
        let skipped = (matches!(plugin.status, Status::Untrusted | Status::Changed) && plugin.faults.is_empty())
            .then(|| format!("skipped this plugin of the project's, which is {}", plugin.status));
        for text in skipped.iter().chain(&plugin.faults).chain(&plugin.warnings) {
            self.notify(NoticeKind::Fault, &plugin.name, text);
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.interruption.as_ref().is_some_and(|is_interrupted| is_interrupted())
    }

    pub fn notify(&self, kind: NoticeKind, plugin: &str, text: &str) {
        let notice = Notice { kind, plugin, text };
        match &self.listener {
            Some(listener) => listener(&notice),
            None => drop(writeln!(io::stderr(), "{notice}")),
        }
    }
}

impl Target {
    pub fn new(key: &str, phase: Phase) -> Result<Self, String> {
        registry::by_key(key).map(|site| Self { site, phase }).map_err(|error| match error {
            AttachError::UnknownPoint { .. } => {
                format!("there is no point `{key}`{}", nearest(key, crate::points().map(|point| point.key())))
            }
            other => other.to_string(),
        })
    }

    /// What an extension here can ask for, `call` aside.
    pub fn parameters(self) -> impl Iterator<Item = &'static str> {
        let arguments = self
            .site
            .meta
            .params
            .iter()
            .filter(move |param| param.has_json && param.is_shown_at(self.phase))
            .map(|param| param.name);
        arguments.chain(["result", "error"].into_iter().filter(move |_| self.phase == Phase::End))
    }
}
