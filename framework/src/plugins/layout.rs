//! A plugin's layout: what its file names and its module's section say, which is all that is known about it before it runs.

use std::collections::BTreeSet;

use super::about::About;
use super::host::Host;
use super::nearest::edits;
use super::runtime::{Declared, Language, MODULE, declared_by_module};
use super::target::{NO_WRAPPERS, Target};
use super::trust::{File, Snapshot};
use super::{case, system};
use crate::plugins::base::{Phase, Tier};

const TREE: &str = "_functions";

pub(super) struct Layout<'a> {
    snapshot: &'a Snapshot,
    pub tree: Vec<TreeFile<'a>>,
    /// The extensions that its module declares, each after its target.
    pub of_module: Vec<(Target, Declared)>,
    /// A message for each file that is misnamed or misplaced.
    pub faults: Vec<String>,
    /// What its `hookpoint.toml` says, or why that keeps all of it from running.
    pub about: Result<About, String>,
}

/// A numbered file in a leaf folder of `_functions/`.
pub(super) struct TreeFile<'a> {
    pub file: &'a File,
    pub target: Target,
    pub order: u32,
    pub name: &'a str,
    pub language: Language,
}

impl<'a> Layout<'a> {
    pub fn read(host: &Host, snapshot: &'a Snapshot) -> Self {
        let (mut tree, mut faults) = (Vec::<TreeFile>::new(), Vec::new());
        // If a `.luau` file is an executable script with its own interpreter, other Luau files may be its helpers.
        let runs_own_luau = snapshot.files.iter().any(|file| file.has_ending(".luau") && file.is_script());
        let of_module = read_module(host, snapshot, &mut faults);
        for file in &snapshot.files {
            match classify(host, file, runs_own_luau) {
                Ok(None) => {}
                // The sources may lie beside their module. One that it lacks could be a guard.
                Ok(Some(source)) if file.has_ending(".rs") && !file.is_script() => {
                    let is_built_from_it = |(target, declared): &(Target, Declared)| {
                        target.site.id() == source.target.site.id()
                            && (target.phase, &*declared.name) == (source.target.phase, source.name)
                    };
                    if !of_module.iter().any(is_built_from_it) {
                        let advice = format!("build the crate, and add the module or copy it here as `{MODULE}`");
                        faults.push(format!("{}: it would never run, as no module has it; {advice}", file.path));
                    }
                }
                Ok(Some(new)) => {
                    // Sorted by path, so a folder's files stand together.
                    let mut siblings = tree.iter().rev().take_while(|old| old.target.site.id() == new.target.site.id());
                    let twin = siblings.find(|old| (old.target.phase, old.name) == (new.target.phase, new.name));
                    faults.extend(twin.map(|old| format!("{}: {} has the same name", file.path, old.file.path)));
                    tree.push(new);
                }
                Err(cause) => faults.push(format!("{}: {cause}", file.path)),
            }
        }
        for (path, twin) in case::twin_paths(snapshot.files.iter().map(|file| &*file.path)) {
            faults.push(format!("{path}: its name differs only in case from {twin}; rename one"));
        }
        let scripts = [Language::Python, Language::Luau];
        if scripts.iter().all(|language| language.callbacks().and_then(|name| snapshot.file(name)).is_none()) {
            for file in snapshot.files.iter().filter(|file| is_meant_as_callbacks(&file.path)) {
                let ending = if file.has_ending(".lua") || file.has_ending(".luau") { "luau" } else { "py" };
                faults.push(format!("{}: it would never run; name it `register_callbacks.{ending}`", file.path));
            }
            if tree.is_empty() && of_module.is_empty() && faults.is_empty() && snapshot.unread.is_empty() {
                faults.push(format!(
                    "it has neither a `register_callbacks.py` or `.luau`, an `{MODULE}`, nor an extension under `{TREE}/`"
                ));
            }
        }
        Self { snapshot, tree, of_module, faults, about: About::read(snapshot).and_then(|about| about.check(host)) }
    }

    /// The files that a runtime loads, in order.
    pub fn files(&self, language: Language) -> impl Iterator<Item = &'a File> {
        let tree = self.tree.iter().filter(move |file| file.language == language).map(|file| file.file);
        tree.chain(language.callbacks().and_then(|name| self.snapshot.file(name)))
    }

    /// The target and the name of each extension that is known before the plugin runs, and can replace a linked one.
    pub fn named(&self) -> impl Iterator<Item = (Target, &str)> {
        let of_module = self.of_module.iter().map(|(target, declared)| (*target, declared.name.as_str()));
        self.tree.iter().map(|file| (file.target, file.name)).chain(of_module)
    }

    /// Returns a file that would run outside the sandbox, if there is one.
    pub fn unsandboxed(&self) -> Option<&'a File> {
        self.files(Language::Python).chain(self.files(Language::Executable)).next()
    }

    /// The reason why this host refuses to run any of the plugin, if it does.
    pub fn refusal(&self, host: &Host) -> Option<String> {
        if let Err(cause) = &self.about {
            return Some(cause.clone());
        }
        let file = self.unsandboxed().filter(|_| host.options.is_sandboxed_only)?;
        Some(format!("this program runs only sandboxed plugins, and {} is neither Luau nor WebAssembly", file.path))
    }

    /// The points that a `register_callbacks.luau` may hook, as `key/phase`.
    ///
    /// These are the points whose names appear in quotes in the plugin's Luau files, or in a host module that those
    /// files name. The loader allows no others, so a review can list them without running anything.
    pub fn named_by_luau(&self, host: &Host) -> BTreeSet<String> {
        fn quoted(source: &[u8]) -> impl Iterator<Item = &str> {
            source.split(|byte| b"\"'`".contains(byte)).filter_map(|text| str::from_utf8(text).ok())
        }

        if Language::Luau.callbacks().and_then(|name| self.snapshot.file(name)).is_none() {
            return BTreeSet::new();
        }
        let files = self.snapshot.files.iter().filter(|file| file.has_ending(".luau"));
        let mut texts = BTreeSet::from_iter(files.flat_map(|file| quoted(&file.bytes)));
        for (name, source) in &host.options.luau_modules {
            if texts.contains(&*format!("@{name}")) {
                texts.extend(quoted(source.as_bytes()));
            }
        }
        let named = texts.into_iter().filter(|text| host.key_and_phase(text).is_some() && host.has_point(text));
        named.filter_map(|text| host.target(text).ok()).map(|target| target.to_string()).collect()
    }
}

fn read_module(host: &Host, snapshot: &Snapshot, faults: &mut Vec<String>) -> Vec<(Target, Declared)> {
    let Some(module) = snapshot.file(MODULE) else {
        // Python may have a module as its data, so only a name that is nearly ours is a fault.
        let misnamed = snapshot.files.iter().filter(|file| edits(&file.path, MODULE, 2).is_some());
        let misnamed = misnamed.filter(|file| file.has_ending(".wasm"));
        faults.extend(misnamed.map(|file| format!("{}: it would never run; name it `{MODULE}`", file.path)));
        return Vec::new();
    };
    let mut found = Vec::new();
    for declared in declared_by_module(module).map_err(|cause| faults.push(cause)).unwrap_or_default() {
        match host.target(declared.target.as_deref().unwrap_or_default()) {
            Ok(target) => found.push((target, declared)),
            Err(cause) => faults.push(format!("{}: {cause}", declared.place())),
        }
    }
    found
}

impl File {
    pub fn has_ending(&self, ending: &str) -> bool {
        let start = self.path.len().saturating_sub(ending.len());
        self.path.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes())
    }

    fn is_script(&self) -> bool {
        self.is_executable && self.bytes.starts_with(b"#!")
    }

    fn language(&self) -> Language {
        match () {
            () if self.has_ending(".py") => Language::Python,
            () if self.has_ending(".luau") && !self.is_script() => Language::Luau,
            () => Language::Executable,
        }
    }
}

/// The target, order and name of the file at `path`, if its path alone determines them.
pub(super) fn place_of<'a>(host: &Host, path: &'a str) -> Option<(Target, u32, &'a str)> {
    let [root, folders @ .., file_name] = &Vec::from_iter(path.split('/'))[..] else { return None };
    let (order, name) = order_and_name(file_name).filter(|_| root.eq_ignore_ascii_case(TREE))?;
    Some((target_of(host, folders).ok()?, order, name))
}

/// Whether `path` is an editor's backup or autosave file, which would otherwise run beside the original.
pub(super) fn is_backup(path: &str) -> bool {
    path.ends_with('~') || (path.ends_with('#') && path.rsplit('/').next().is_some_and(|name| name.starts_with('#')))
}

fn is_meant_as_callbacks(path: &str) -> bool {
    let stem = path.split('.').next().unwrap_or(path);
    !path.contains('/') && !is_backup(path) && edits(stem, "register_callbacks", 2).is_some()
}

fn order_and_name(file_name: &str) -> Option<(u32, &str)> {
    let (number, name) = file_name.split('.').next()?.strip_prefix('_')?.split_once('_')?;
    Some((number.parse().ok()?, name)).filter(|_| !name.is_empty())
}

fn target_of(host: &Host, folders: &[&str]) -> Result<Target, String> {
    match folders {
        [key @ .., phase] if phase.eq_ignore_ascii_case("start") => host.target_at(&key.join("::"), Phase::Start),
        [key @ .., phase] if phase.eq_ignore_ascii_case("end") => host.target_at(&key.join("::"), Phase::End),
        [.., phase] if phase.eq_ignore_ascii_case("around") => Err(NO_WRAPPERS.to_owned()),
        _ => Err("it is not directly in a `start` or `end` folder".to_owned()),
    }
}

/// Whether the folders of a numbered file outside the tree show that it was meant to be in it.
fn is_meant_for_tree(host: &Host, root: &str, folders: &[&str]) -> bool {
    let lacks_only_the_root = || target_of(host, &[&[root], folders].concat()).is_ok();
    edits(root, TREE, 2).is_some() || lacks_only_the_root()
}

fn classify<'a>(host: &Host, file: &'a File, runs_own_luau: bool) -> Result<Option<TreeFile<'a>>, String> {
    let parts = Vec::from_iter(file.path.split('/'));
    let [root, folders @ .., file_name] = &parts[..] else { return Ok(None) };
    if is_backup(file_name) {
        return Ok(None);
    }
    if !root.eq_ignore_ascii_case(TREE) {
        return match order_and_name(file_name).is_some() && is_meant_for_tree(host, root, folders) {
            true => Err(format!("it would never run, as it is not under `{TREE}/`")),
            false => Ok(None),
        };
    }
    let (stem, ending) = file_name.split_once('.').unwrap_or((file_name, ""));
    let language = file.language();

    let Some((order, name)) = order_and_name(file_name) else {
        // Unnumbered code never runs. Report it, so that nobody mistakes it for a working guard.
        let is_code = system::is_program(file)
            || (language == Language::Python && stem != "__init__")
            || (language == Language::Luau && !runs_own_luau);
        let example = format!(
            "_50_{}{}{ending}",
            stem.trim_start_matches(|c: char| "_-".contains(c) || c.is_ascii_digit()),
            if ending.is_empty() { "" } else { "." }
        );
        return if is_code {
            Err(format!("it needs a number, as in `{example}`; helpers go beside `_functions/`"))
        } else {
            Ok(None)
        };
    };
    Ok(Some(TreeFile { file, target: target_of(host, folders)?, order, name, language }))
}

impl Target {
    /// A warning for the user, if a built-in extension here has this name.
    pub fn name_clash(self, name: &str) -> Option<String> {
        let shadowing = self.shadowed_builtin(name).map(|builtin| format!("shadows {builtin}"));
        shadowing.or_else(|| {
            let builtin = self.builtin(name, true)?;
            Some(format!("is named like {builtin}, which is a guard. No file replaces a guard, so both run"))
        })
    }

    pub fn shadowed_builtin(self, name: &str) -> Option<String> {
        self.builtin(name, false)
    }

    fn builtin(self, name: &str, guard: bool) -> Option<String> {
        let is_it = |info: &crate::plugins::base::ExtensionInfo| {
            info.tier == Tier::Linked && (info.guard, info.phase, &*info.name) == (guard, self.phase, name)
        };
        self.site.linked().iter().any(|entry| is_it(&entry.info)).then(|| format!("the builtin `{name}` at {self}"))
    }
}
