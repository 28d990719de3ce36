//! Loading a plugin: turning its files into entries on points, in the same way for every runtime.

use std::sync::Arc;
use std::time::Duration;

use super::checks::{check, offered};
use super::host::Host;
use super::layout::{self, Layout, TreeFile};
use super::responder::Extension;
use super::runtime::{Callee, Declared, Language, Manifest, Runtime, Source, Started, TIME_LIMIT};
use super::target::Target;
use super::trust::{Snapshot, Unread};
use crate::plugins::base::{Action, Asked, Attached, Entry, ExtensionInfo, Handler, Phase, Point, Tier};

/// How much of a plugin is attached.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    /// Only its guards, and any extension that failed to load and so may have been a guard.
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
        let warning = format!("plugin `{}`: {text}", self.name);
        if !self.loaded.warnings.contains(&warning) {
            self.loaded.warnings.push(warning);
        }
    }

    fn unread(&mut self, Unread { path, cause }: &Unread) {
        let cause = format!("{path}: {cause}");
        match layout::place_of(self.host, path) {
            _ if layout::is_backup(path) => {}
            Some((target, order, name)) => self.broken(target, self.info_at(target, name, order, path), &cause),
            None => self.fault(&cause),
        }
    }

    fn load(&mut self, snapshot: &Snapshot) {
        snapshot.unread.iter().for_each(|unread| self.unread(unread));
        let layout = Layout::read(self.host, snapshot);
        // This comes first, since a plugin for another version of the host may have other faults because of it.
        layout.about.as_ref().err().into_iter().chain(&layout.faults).for_each(|fault| self.fault(fault));

        let source = Source::new(self.host, self.tier, self.name, snapshot);
        let runtimes = Language::ALL.map(|language| {
            let files = Vec::from_iter(layout.files(language));
            let start = || layout.refusal(self.host).map_or_else(|| source.start(language, &files), Err);
            (!files.is_empty()).then(start)
        });
        for file in &layout.tree {
            let started = runtimes[file.language as usize].as_ref().expect("it has this file");
            match started.as_ref().map_err(String::clone).and_then(|started| self.tree_file(file, started)) {
                Ok(()) => self.warn_of_clash(file.target, file.name, &file.file.path),
                Err(cause) => self.broken(file.target, self.info(file), &cause),
            }
        }
        for started in runtimes.iter().flatten() {
            match started {
                Ok(started) => self.callbacks(started, &layout),
                Err(cause) => self.fault(cause),
            }
        }
        for (target, Declared { name, order, file, optional, .. }) in &layout.of_module {
            let info = ExtensionInfo { optional: *optional, ..self.info_at(*target, name, *order, file) };
            match &runtimes[Language::Wasm as usize] {
                Some(Err(cause)) => self.broken(*target, info, cause),
                _ => self.warn_of_clash(*target, name, file),
            }
        }
    }

    fn warn_of_clash(&mut self, target: Target, name: &str, path: &str) {
        if let Some(clash) = target.name_clash(name).filter(|_| self.loaded.extent == Extent::Whole) {
            self.warn(&format!("{path} {clash}"));
        }
    }

    fn info(&self, file: &TreeFile<'_>) -> ExtensionInfo {
        self.info_at(file.target, file.name, file.order, &file.file.path)
    }

    fn info_at(&self, target: Target, name: &str, order: u32, path: &str) -> ExtensionInfo {
        let (name, file) = (name.to_owned().into(), format!("{}/{path}", self.name).into());
        ExtensionInfo { order, tier: self.tier, file, line: 1, ..ExtensionInfo::at_caller(name, target.phase) }
    }

    fn tree_file(&mut self, file: &TreeFile<'_>, started: &Started) -> Result<(), String> {
        let (path, mark, Manifest { extensions, errors }) = (&file.file.path, file.language.mark(), &started.manifest);
        if let Some(error) = errors.get(path) {
            return Err(error.clone());
        }
        let mut found = extensions
            .iter()
            .enumerate()
            .filter(|(_, declared)| declared.target.is_none() && declared.loading == *path);
        match (found.next(), found.next()) {
            (Some((id, _)), None) => self.declared(file.target, self.info(file), started, id),
            (None, _) => Err(format!("{path}: it has no `{mark}` function")),
            (_, Some((_, second))) => {
                Err(format!("{}: a file has one `{mark}`, and this is the second", second.place()))
            }
        }
    }

    fn callbacks(&mut self, started @ Started { language, manifest, .. }: &Started, layout: &Layout<'_>) {
        manifest.errors.values().for_each(|error| self.fault(error));
        let reviewed = (*language == Language::Luau).then(|| layout.named_by_luau(self.host));
        let is_callbacks = |path: &str| language.callbacks().is_some_and(|name| path.eq_ignore_ascii_case(name));
        // Only Luau gets this warning. Python may rightly register nothing, on a condition that Luau cannot test, such
        // as whether a package is installed.
        if *language == Language::Luau
            && layout.files(*language).any(|file| is_callbacks(&file.path))
            && !manifest
                .errors
                .keys()
                .chain(manifest.extensions.iter().map(|it| &it.loading))
                .any(|it| is_callbacks(it))
        {
            self.warn("register_callbacks.luau registers nothing; call `hookpoint.register_callback` in it");
        }
        let check = |target: Target| match reviewed.as_ref().is_none_or(|named| named.contains(&target.to_string())) {
            true => Ok(target),
            false => Err(format!(
                "a review would not show that it hooks {target}; write the name whole and in quotes, and register it from `register_callbacks.luau`"
            )),
        };
        for (id, declared) in manifest.extensions.iter().enumerate() {
            let target = match &declared.target {
                Some(written) => self.host.target(written).and_then(check),
                None if is_callbacks(&declared.loading) => Err(format!(
                    "`{}` is for files under `_functions/`; here, call `register_callback`",
                    language.mark()
                )),
                None => continue,
            };
            match target {
                Ok(target) => {
                    let info = self.info_at(target, &declared.name, declared.order, &declared.file);
                    if let Err(cause) = self.declared(target, info.clone(), started, id) {
                        self.broken(target, ExtensionInfo { optional: declared.optional, ..info }, &cause);
                    }
                }
                Err(cause) => self.fault(&format!("{}: {cause}", declared.place())),
            }
        }
    }

    /// Checks one of a runtime's extensions against its point, and attaches it.
    fn declared(&mut self, target: Target, info: ExtensionInfo, started: &Started, id: usize) -> Result<(), String> {
        let declared = &started.manifest.extensions[id];
        let (key, place) = (target.site.key(), declared.place());
        for warning in check(target, declared, started.language)? {
            self.warn(&warning);
        }

        let is_asked = |name: &&str| declared.takes_all || declared.parameters.iter().any(|asked| asked == name);
        let limit = declared
            .timeout
            .map_or(Ok(TIME_LIMIT), Duration::try_from_secs_f64)
            .map_err(|error| format!("{place}: `timeout`: {error}"))?;
        let callee = Callee::new(id, target, limit, offered(target, started.language).filter(is_asked).collect());
        if let Some(former) = target.former_key {
            self.warn(&format!("the point `{former}` is now `{key}`"));
        }
        for renaming in declared.parameters.iter().filter_map(|name| callee.first_use_of(name)) {
            self.warn(&renaming);
        }
        let [before, after] =
            [&declared.before, &declared.after].map(|names| names.iter().cloned().map(Into::into).collect());
        let Declared { guard, optional, line, .. } = *declared;
        let info = ExtensionInfo { guard, optional, line, before, after, ..info };
        if let Some(note) = Point(target.site).deprecated().filter(|_| guard || self.loaded.extent == Extent::Whole) {
            let note = if note.is_empty() { String::new() } else { format!(": {note}") };
            self.warn(&format!("{place}: `{key}` is deprecated, so calls may go past this extension{note}"));
        }
        let replaces_linked = declared.target.is_none() || started.language == Language::Wasm;
        self.attach(target, info, Ok((Arc::clone(&started.runtime), Arc::new(callee))), replaces_linked);
        Ok(())
    }

    /// An extension that did not load may have been a guard, so a stand-in is attached that fails the point's calls.
    fn broken(&mut self, target: Target, info: ExtensionInfo, cause: &str) {
        self.fault(cause);
        // Only a guard still runs after an extension of a `first` point has returned.
        let guard = target.phase == Phase::Start && target.site.meta.result.can_fail && !info.optional;
        self.attach(target, ExtensionInfo { guard, ..info }, Err(cause.to_owned()), false);
    }

    fn attach(
        &mut self,
        target @ Target { site, phase, .. }: Target,
        info: ExtensionInfo,
        code: Result<(Arc<dyn Runtime>, Arc<Callee>), String>,
        replaces_linked: bool,
    ) {
        if self.loaded.extent == Extent::Guards && !info.guard && code.is_ok() {
            return;
        }
        let asked = code.iter().flat_map(|(_, callee)| &callee.parameters).map(|name| name.to_string());
        let handler = Handler {
            asked: Asked::of(site.meta, &Vec::from_iter(asked)),
            responder: Arc::new(Extension::new(self.host, self.name, target, &info, code)),
            is_async: site.meta.can_await(phase),
            replaces_linked: replaces_linked && self.loaded.extent == Extent::Whole,
        };
        self.loaded
            .entries
            .push((site, Arc::new(Entry { info, profile: None, action: Action::Untyped(Arc::new(handler)) })));
    }
}
