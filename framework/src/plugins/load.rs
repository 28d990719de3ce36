//! From a plugin's files to entries on points.

use std::sync::Arc;
use std::time::Duration;

use super::builder::{Host, Target};
use super::layout::{self, TreeFile};
use super::process::Installed;
use super::responder::{Extension, How};
use super::runner::Runner;
use super::snapshot::{Snapshot, Unread};
use super::worker::{Declared, Manifest};
use super::{executable, nearest};
use crate::chain::{Action, Attached, Entry};
use crate::dynamic::Handler;
use crate::dynamic::values::Asked;
use crate::{ExtensionInfo, Phase, Tier};

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(10);

/// How much of a plugin is attached.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    /// Its guards, and whatever did not load and so may have been one.
    Guards,
}

pub(super) struct Loaded {
    pub extent: Extent,
    pub entries: Vec<Attached>,
    pub faults: Vec<String>,
    pub warnings: Vec<String>,
}

pub(super) fn load(
    host: &Arc<Host>,
    tier: Tier,
    name: &str,
    snapshot: Result<Snapshot, String>,
    extent: Extent,
) -> Loaded {
    let loaded = Loaded { extent, entries: Vec::new(), faults: Vec::new(), warnings: Vec::new() };
    let mut loader = Loader { host, tier, name, loaded };
    match snapshot {
        Ok(snapshot) => loader.load(&snapshot),
        Err(cause) => loader.fault(&cause),
    }
    if extent == Extent::Guards && !loader.loaded.entries.is_empty() {
        loader.warn("the project's plugin of this name replaces the user's, but the user's guards still run");
    }
    loader.loaded
}

struct Loader<'a> {
    host: &'a Arc<Host>,
    tier: Tier,
    name: &'a str,
    loaded: Loaded,
}

impl Loader<'_> {
    fn fault(&mut self, cause: &str) {
        let fault = format!("plugin `{}`: {cause}", self.name);
        if !self.loaded.faults.contains(&fault) {
            self.loaded.faults.push(fault);
        }
    }

    fn warn(&mut self, text: &str) {
        self.loaded.warnings.push(format!("plugin `{}`: {text}", self.name));
    }

    fn unread(&mut self, Unread { path, cause }: &Unread) {
        let cause = format!("{path}: {cause}");
        match layout::place_of(path) {
            _ if layout::is_backup(path) => {}
            Some((target, order, name)) => self.broken(target, self.info_at(target, name, order, path), &cause),
            None => self.fault(&cause),
        }
    }

    fn load(&mut self, snapshot: &Snapshot) {
        snapshot.unread.iter().for_each(|unread| self.unread(unread));
        let (tree, faults) = layout::read(snapshot);
        faults.iter().for_each(|fault| self.fault(fault));

        let python = tree.iter().filter(|file| file.is_python).map(|file| file.file).chain(layout::callbacks(snapshot));
        let python = Vec::from_iter(python.map(|file| file.path.clone()));
        let runner = Installed::new(self.host, self.tier, self.name, snapshot, python).map(Runner::new);
        let runner = runner.map_err(|error| format!("cannot make a private copy of it: {error}"));
        let manifest = runner.clone().and_then(|runner| runner.start());

        for file in &tree {
            let attached = runner.clone().and_then(|runner| match file.is_python {
                true => self.python_file(file, manifest.as_ref()?, &runner),
                false => self.executable(file, &runner),
            });
            match attached {
                Ok(()) if self.loaded.extent == Extent::Guards => {}
                Ok(()) => file.name_clash().iter().for_each(|clash| self.warn(&format!("{} {clash}", file.file.path))),
                Err(cause) => self.broken(file.target, self.info(file), &cause),
            }
        }
        match (runner, manifest) {
            (Ok(runner), Ok(manifest)) => self.callbacks(&manifest, &runner),
            (Err(cause), _) | (_, Err(cause)) => self.fault(&cause),
        }
    }

    fn info(&self, file: &TreeFile<'_>) -> ExtensionInfo {
        self.info_at(file.target, file.name, file.order, &file.file.path)
    }

    fn info_at(&self, target: Target, name: &str, order: u32, path: &str) -> ExtensionInfo {
        let (name, file) = (name.to_owned().into(), format!("{}/{path}", self.name).into());
        ExtensionInfo { order, tier: self.tier, file, line: 1, ..ExtensionInfo::at_caller(name, target.phase) }
    }

    fn executable(&mut self, file: &TreeFile<'_>, runner: &Arc<Runner>) -> Result<(), String> {
        executable::check(file.file).map_err(|cause| format!("{}: {cause}", file.file.path))?;
        let names = Vec::from_iter(file.target.parameters().filter(|name| *name != "this").map(str::to_owned));
        let how = How::Executable { runner: Arc::clone(runner), path: file.file.path.clone() };
        self.attach(file.target, self.info(file), how, &names, true);
        Ok(())
    }

    fn python_file(&mut self, file: &TreeFile<'_>, manifest: &Manifest, runner: &Arc<Runner>) -> Result<(), String> {
        let path = &file.file.path;
        if let Some(error) = manifest.errors.get(path) {
            return Err(error.clone());
        }
        let mut found = manifest
            .extensions
            .iter()
            .enumerate()
            .filter(|(_, declared)| declared.target.is_none() && declared.loading == *path);
        match (found.next(), found.next()) {
            (Some((id, declared)), None) => self.python(file.target, self.info(file), id, declared, runner),
            (None, _) => Err(format!("{path}: it has no `@extension` function")),
            (_, Some((_, second))) => {
                Err(format!("{}: a file has one `@extension`, and this is the second", second.place()))
            }
        }
    }

    fn callbacks(&mut self, manifest: &Manifest, runner: &Arc<Runner>) {
        manifest.errors.values().for_each(|error| self.fault(error));
        for (id, declared) in manifest.extensions.iter().enumerate() {
            let target = match &declared.target {
                Some(written) => self.host.target(written),
                None if declared.loading.eq_ignore_ascii_case(layout::CALLBACKS) => {
                    Err("`@extension` is for files under `_functions/`; here, call `register_callback`".to_owned())
                }
                None => continue,
            };
            match target {
                Ok(target) => {
                    let info = self.info_at(target, &declared.name, declared.order, &declared.file);
                    if let Err(cause) = self.python(target, info.clone(), id, declared, runner) {
                        self.broken(target, ExtensionInfo { optional: declared.optional, ..info }, &cause);
                    }
                }
                Err(cause) => self.fault(&format!("{}: {cause}", declared.place())),
            }
        }
    }

    fn python(
        &mut self,
        target: Target,
        info: ExtensionInfo,
        id: usize,
        declared: &Declared,
        runner: &Arc<Runner>,
    ) -> Result<(), String> {
        let (key, place) = (target.site.key(), declared.place());
        let offered = || target.parameters().chain(["call"]);
        for unknown in declared.parameters.iter().filter(|name| !offered().any(|offered| offered == *name)) {
            let is_untaken = |offered: &&str| !declared.parameters.iter().any(|name| name == offered);
            let (point, hint) = (format!("{key}/{}", target.phase), nearest(unknown, offered().filter(is_untaken)));
            let withheld = why_withheld(target, unknown);
            let seems_a_mistake = withheld.is_some() || !hint.is_empty();
            let cause = withheld.unwrap_or_else(|| format!("has no parameter `{unknown}`{hint}"));
            if declared.required.contains(unknown) {
                return Err(format!("{place}: {point} {cause}"));
            }
            if declared.guard && seems_a_mistake {
                self.warn(&format!("{place}: this guard only ever sees its default for `{unknown}`: {point} {cause}"));
            }
        }
        if declared.guard && target.phase == Phase::End {
            return Err(format!("{place}: a guard belongs at `start`"));
        }
        if declared.guard && !target.site.meta.result.can_fail {
            return Err(format!("{place}: `{key}` cannot fail, so a guard could not refuse its calls"));
        }

        let names = Vec::from_iter(
            offered()
                .filter(|name| declared.takes_all || declared.parameters.iter().any(|asked| asked == name))
                .map(str::to_owned),
        );
        let limit = declared
            .timeout
            .map_or(Ok(TIME_LIMIT), Duration::try_from_secs_f64)
            .map_err(|error| format!("{place}: `timeout`: {error}"))?;
        let how =
            How::Python { runner: Arc::clone(runner), id, limit, wants_call: names.iter().any(|name| name == "call") };
        let [before, after] =
            [&declared.before, &declared.after].map(|names| names.iter().cloned().map(Into::into).collect());
        let Declared { guard, optional, line, .. } = *declared;
        let info = ExtensionInfo { guard, optional, line, before, after, ..info };
        self.attach(target, info, how, &names, declared.target.is_none());
        Ok(())
    }

    /// What did not load may have been a guard, so it stays on its point and fails the calls.
    fn broken(&mut self, target: Target, info: ExtensionInfo, cause: &str) {
        self.fault(cause);
        self.attach(target, info, How::NotLoaded(cause.to_owned()), &[], false);
    }

    fn attach(
        &mut self,
        target @ Target { site, phase }: Target,
        info: ExtensionInfo,
        how: How,
        asked: &[String],
        replaces_linked: bool,
    ) {
        if self.loaded.extent == Extent::Guards && !info.guard && !matches!(how, How::NotLoaded(_)) {
            return;
        }
        let replaces_linked = replaces_linked && self.loaded.extent == Extent::Whole;
        let responder = Arc::new(Extension::new(self.host, self.name, target, &info, how));
        let handler = Handler {
            responder,
            asked: Asked::of(site.meta, asked),
            is_async: site.meta.can_await(phase),
            replaces_linked,
        };
        self.loaded.entries.push((site, Arc::new(Entry { info, profile: None, action: Action::Json(handler) })));
    }
}

/// Why a plugin cannot ask for `name`, if the point has something of that name.
fn why_withheld(target: Target, name: &str) -> Option<String> {
    match target.site.meta.params.iter().find(|param| param.name == name) {
        Some(param) if param.is_visible() && !param.is_shown_at(target.phase) => {
            Some(format!("has the view `{name}` only at `start`"))
        }
        Some(param) if param.is_visible() => {
            Some(format!("has no parameter `{name}` for plugins, as its type has no JSON form"))
        }
        Some(_) => Some(format!(
            "hides `{name}` from extensions, by the host's choice or because its type is generic; the host can show it with `view`"
        )),
        None => matches!(name, "result" | "error").then(|| format!("has no `{name}` yet: ask for it at `end`")),
    }
}
