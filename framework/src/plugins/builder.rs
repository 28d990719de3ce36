//! What the host says about itself.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::path::{self, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::catalogue::Catalogue;
use super::host::{Host, Options};
use super::trust::project;
use super::{Function, Notice, NoticeKind, PluginError, Plugins, identifier, nearest};
use crate::chain::registry;
use crate::{AttachError, Phase};

/// The options of [`Plugins`].
#[derive(Default)]
#[must_use]
pub struct Builder {
    user_dir: Option<PathBuf>,
    project_dir: Option<PathBuf>,
    options: Options,
    /// What [`load`](Self::load) is to report of the calls so far.
    mistakes: Vec<String>,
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
        let name = name.into();
        self.options.gated_files.insert(name.clone(), name.into());
        self
    }

    /// Like [`gated_file`](Self::gated_file), for a file of the project's that lies elsewhere, as another program's does.
    ///
    /// Users know it by `name`. A relative `path` starts in the project's folder.
    pub fn gated_file_at(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.options.gated_files.insert(name.into(), path.into());
        self
    }

    /// Lets `register_callback(name, …)` stand for a phase of the point `key`.
    pub fn short_name(mut self, name: impl Into<String>, key: impl Into<String>, phase: Phase) -> Self {
        self.options.short_names.insert(name.into(), (key.into(), phase));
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
        self.options.python_modules.push((name.into(), source.into()));
        self
    }

    /// Adds a Luau module of the host's own, which every plugin can `require` as `"@name"`.
    ///
    /// It runs in the plugin's sandbox. Its table may have `adapters`, a table from short names to
    /// functions. Such a function runs after each callback of that name, gets `args` and what the
    /// callback returned, and returns in its place. A callback that the module registers for a plugin's
    /// function may give that function as the option `stands_for`, so that messages cite it.
    ///
    /// It has no effect without the feature `luau`.
    pub fn luau_module(mut self, name: impl Into<String>, source: impl Into<String>) -> Self {
        self.options.luau_modules.push((name.into(), source.into()));
        self
    }

    /// Adds a function that plugins can call, as `host.NAME(value)`.
    ///
    /// Its one argument and its result go through serde: take `()` for none, and a struct for several.
    /// Its error or panic reaches the plugin as an exception. It runs on the thread or task that
    /// called the point, and may itself call points, even those that the calling plugin hooks. Its
    /// time counts towards the limit of the plugin's call.
    ///
    /// Every plugin can call it with any argument, sandboxed ones too, so check the argument as you would a user's.
    ///
    /// ```
    /// let builder = hookpoint::Plugins::builder().function("price", |item: String| match item.as_str() {
    ///     "tea" => Ok(450),
    ///     _ => Err(format!("we do not sell {item}")),
    /// });
    /// ```
    pub fn function<A: DeserializeOwned, R: Serialize, E: Display>(
        self,
        name: impl Into<String>,
        function: impl Fn(A) -> Result<R, E> + Send + Sync + 'static,
    ) -> Self {
        self.add_function(name, Function::new(function))
    }

    /// Like [`function`](Self::function), for an async one. A plugin calls it in the same way.
    ///
    /// An async point awaits it, and drops it if the call is cancelled or runs out of time. A sync point
    /// blocks its thread on it, as does a plugin that calls it while it loads. There it must not need
    /// that thread's executor to make progress.
    pub fn async_function<A, R, E, F>(
        self,
        name: impl Into<String>,
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        E: Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        self.add_function(name, Function::new_async(function))
    }

    /// Like [`function`](Self::function), for one that has documentation or types for the SDK.
    pub fn add_function<A, R>(mut self, name: impl Into<String>, function: Function<A, R>) -> Self {
        let name = name.into();
        let is_usable = identifier::is_free(&name) && !name.starts_with('_');
        if self.options.functions.0.insert(name.clone(), function.erased).is_some() || !is_usable {
            self.mistakes.push(format!(
                "`{name}` will not do as a function's name: begin with a letter, and use an identifier that is no keyword and that no other function has"
            ));
        }
        self
    }

    /// Gives settings to the plugin of this name, in either tier. No other plugin sees them.
    ///
    /// A plugin that has none gets an empty object.
    pub fn settings(mut self, plugin: impl Into<String>, settings: impl Serialize) -> Self {
        let plugin = plugin.into();
        match serde_json::to_value(settings) {
            Ok(settings) => drop(self.options.settings.insert(plugin, settings)),
            Err(error) => self.mistakes.push(format!("the settings of `{plugin}` have no JSON form: {error}")),
        }
        self
    }

    /// Lets plugins hook only the points whose keys match one of `globs`, in which `*` stands for any text.
    ///
    /// Any other point is a load error, and is in no listing, suggestion or SDK. Further calls add to
    /// the globs. Without any call, plugins may hook every point of the program, those of its dependencies too.
    pub fn expose(mut self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.exposed.get_or_insert_default().extend(globs.into_iter().map(Into::into));
        self
    }

    /// Runs only Luau. A plugin that has a Python extension or an executable is refused whole, as a load error.
    ///
    /// Without the feature `luau`, no plugin runs.
    pub fn sandboxed_only(mut self) -> Self {
        self.options.is_sandboxed_only = true;
        self
    }

    /// The interpreter for Python plugins; `python3` on the `PATH` unless given.
    pub fn python(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.python = Some(path.into());
        self
    }

    /// Keeps the host's environment variables from plugins' processes, except for `PATH` and the locale.
    ///
    /// This keeps secrets from being passed on by accident. It is no sandbox.
    pub fn env_clear(mut self) -> Self {
        self.options.clears_environment = true;
        self
    }

    /// What a user types before `install NAME` or `list`, for messages. It is `PROGRAM plugins` unless given.
    pub fn command_name(mut self, command: impl Into<String>) -> Self {
        self.options.command = Some(command.into());
        self
    }

    /// Receives, on any thread, what plugins print and what goes wrong with them while they run.
    ///
    /// It must not call the [`Plugins`]. Without one, each notice is a line on standard error, and
    /// so is each fault, warning and untrusted plugin that [`load`](Self::load) finds. With one,
    /// take those from [`Plugins::list`].
    pub fn on_notice(mut self, listener: impl Fn(&Notice<'_>) + Send + Sync + 'static) -> Self {
        self.options.listener = Some(Box::new(listener));
        self
    }

    /// Ends each wait for a plugin while `is_interrupted` returns true, as it might after Ctrl-C.
    ///
    /// It is asked every 20 ms, on any thread. A call that is under way gets a quarter of a second
    /// to finish, and then its process is ended and it fails. A call that begins meanwhile, to
    /// clean up, gets two seconds. An interrupted guard refuses, even if it is `optional`.
    pub fn interrupt_when(mut self, is_interrupted: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.options.interruption = Some(Box::new(is_interrupted));
        self
    }

    /// Runs and attaches nothing, for a host that only trusts, revokes, disables or scaffolds.
    ///
    /// A plugin that would load is then listed as loaded, though it may be broken.
    pub fn dormant(mut self) -> Self {
        self.options.is_dormant = true;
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
        self.options.fails_on_faults = true;
        self
    }

    /// Finds the plugins, and loads and attaches those that may run.
    ///
    /// A fault in a plugin is an error only with [`fail_on_faults`](Self::fail_on_faults). The
    /// message then has a line for each, and nothing stays attached.
    ///
    /// # Errors
    ///
    /// If no user folder was given, a short name or an exposed glob stands for no point, a module's or
    /// function's name will not do, some settings have no JSON form, or the user's folder of plugins or the
    /// list of disabled ones cannot be read.
    pub fn load(mut self) -> Result<Plugins, PluginError> {
        self.check().map_err(PluginError::new)?;
        let user_dir = self.user_dir.ok_or_else(|| PluginError::new("plugins need a user folder: call `user_dir`"))?;
        let user_dir =
            user_dir.canonicalize().or_else(|_| path::absolute(&user_dir)).map_err(PluginError::at(&user_dir))?;
        let (project_dir, project_link) = self.project_dir.as_deref().map(project::locate).unwrap_or_default();

        // The interpreter starts in another folder, where a relative path would lead elsewhere.
        if let Some(python) = self.options.python.as_mut().filter(|path| path.components().count() > 1) {
            *python = path::absolute(&python).map_err(PluginError::at(python))?;
        }
        self.options.fails_on_faults &= !self.options.is_dormant;
        let host = Arc::new(Host {
            project_dir: project_dir.filter(|folder| *folder != project::canonical(&user_dir)),
            user_dir,
            project_link,
            observer_retries: AtomicU64::new(0),
            options: self.options,
        });
        let faults = Arc::default();
        let catalogue = Arc::new(Mutex::new(Catalogue::new(Arc::clone(&host), Arc::clone(&faults))));
        let plugins = Plugins { watcher: Mutex::default(), catalogue, faults, host };
        plugins.reload()?;
        // A guard that did not load must not go unnoticed under a host that never looks.
        if plugins.host.options.listener.is_none() && !plugins.host.options.is_dormant {
            let listed = plugins.list();
            listed.iter().for_each(|plugin| plugins.host.tell_of(plugin));
            for fault in plugins.faults().iter().filter(|fault| !listed.iter().any(|it| it.faults.contains(fault))) {
                plugins.host.notify(NoticeKind::Fault, "plugins", fault);
            }
        }
        Ok(plugins)
    }

    /// The host's own mistakes, which would otherwise surface as faults of its users' plugins.
    fn check(&self) -> Result<(), String> {
        let Options { short_names, exposed, python_modules, luau_modules, .. } = &self.options;
        let no_point =
            |key: &str| format!("there is no point `{key}`{}", nearest(key, crate::points().map(|point| point.key())));
        for (name, (key, phase)) in short_names {
            if *phase == Phase::Around {
                return Err(format!("short name `{name}`: {}", super::target::NO_WRAPPERS));
            }
            // A key that several points have is refused only to the plugins that use it.
            if let Err(AttachError::UnknownPoint { .. }) = registry::by_key(key) {
                return Err(format!("short name `{name}`: {}", no_point(key)));
            }
        }
        if let Some(glob) = exposed.iter().flatten().find(|glob| !crate::points().any(|point| point.matches(glob))) {
            return Err(format!("`expose`: {}", no_point(glob)));
        }
        for (language, modules) in [("Python", python_modules), ("Luau", luau_modules)] {
            let mut taken = BTreeSet::from(["hookpoint"]);
            if let Some((name, _)) = modules.iter().find(|(name, _)| !identifier::is_valid(name) || !taken.insert(name))
            {
                return Err(format!(
                    "`{name}` will not do as a {language} module's name: use an identifier that no other module has"
                ));
            }
        }
        self.mistakes.first().cloned().map_or(Ok(()), Err)
    }

    /// For a command that reports what it finds wrong, and so must not fail on it.
    #[cfg(feature = "clap")]
    pub(super) fn reporting(mut self) -> Self {
        self.options.fails_on_faults = false;
        self.options.listener.get_or_insert_with(|| Box::new(|notice| eprintln!("{notice}")));
        self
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
