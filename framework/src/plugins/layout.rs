//! What a plugin's file names say, which is all that is known of it before it runs.

use super::builder::Target;
use super::nearest::edits;
use super::snapshot::{File, Snapshot};
use crate::{Phase, Tier};

pub(super) const CALLBACKS: &str = "register_callbacks.py";
const TREE: &str = "_functions";

/// A numbered file in a leaf folder of `_functions/`.
pub(super) struct TreeFile<'a> {
    pub file: &'a File,
    pub target: Target,
    pub order: u32,
    pub name: &'a str,
    pub is_python: bool,
}

/// Returns the tree's files, and a fault for each that is misnamed or misplaced.
pub(super) fn read(snapshot: &Snapshot) -> (Vec<TreeFile<'_>>, Vec<String>) {
    let (mut files, mut faults) = (Vec::<TreeFile>::new(), Vec::new());
    for file in &snapshot.files {
        let same_name = |new: &TreeFile, old: &&TreeFile| {
            (old.target.site.id(), old.target.phase, old.name) == (new.target.site.id(), new.target.phase, new.name)
        };
        match classify(file) {
            Ok(None) => {}
            Ok(Some(new)) => {
                // Sorted by path, so a folder's files stand together.
                let siblings = files.iter().rev().take_while(|old| old.target.site.id() == new.target.site.id());
                faults.extend(
                    siblings
                        .into_iter()
                        .find(|old| same_name(&new, old))
                        .map(|old| format!("{}: {} has the same name", file.path, old.file.path)),
                );
                files.push(new);
            }
            Err(cause) => faults.push(format!("{}: {cause}", file.path)),
        }
    }
    if callbacks(snapshot).is_none() {
        let misnamed = snapshot.files.iter().filter(|file| is_meant_as_callbacks(&file.path));
        faults.extend(misnamed.map(|file| format!("{}: it would never run; name it `{CALLBACKS}`", file.path)));
        if files.is_empty() && faults.is_empty() && snapshot.unread.is_empty() {
            faults.push(format!("it has neither a `{CALLBACKS}` nor an extension under `{TREE}/`"));
        }
    }
    (files, faults)
}

pub(super) fn callbacks(snapshot: &Snapshot) -> Option<&File> {
    snapshot.files.iter().find(|file| file.path.eq_ignore_ascii_case(CALLBACKS))
}

/// Where the file at `path` belongs, with its order and name, if its path alone says so.
pub(super) fn place_of(path: &str) -> Option<(Target, u32, &str)> {
    let [root, folders @ .., file_name] = &Vec::from_iter(path.split('/'))[..] else { return None };
    let (order, name) = order_and_name(file_name).filter(|_| root.eq_ignore_ascii_case(TREE))?;
    Some((target_of(folders).ok()?, order, name))
}

/// An editor's backup or autosave file, which would otherwise run beside the file itself.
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

pub(super) const NO_WRAPPERS: &str = "only Rust can wrap a call with `around`; extend its `start` and its `end`";

fn target_of(folders: &[&str]) -> Result<Target, String> {
    match folders {
        [key @ .., phase] if phase.eq_ignore_ascii_case("start") => Target::new(&key.join("::"), Phase::Start),
        [key @ .., phase] if phase.eq_ignore_ascii_case("end") => Target::new(&key.join("::"), Phase::End),
        [.., phase] if phase.eq_ignore_ascii_case("around") => Err(NO_WRAPPERS.to_owned()),
        _ => Err("it is not directly in a `start` or `end` folder".to_owned()),
    }
}

/// Whether the folders of a numbered file outside the tree show that it was meant to be in it.
fn is_meant_for_tree(root: &str, folders: &[&str]) -> bool {
    let lacks_only_the_root = || target_of(&[&[root], folders].concat()).is_ok();
    edits(root, TREE, 2).is_some() || lacks_only_the_root()
}

fn classify(file: &File) -> Result<Option<TreeFile<'_>>, String> {
    let parts = Vec::from_iter(file.path.split('/'));
    let [root, folders @ .., file_name] = &parts[..] else { return Ok(None) };
    if is_backup(file_name) {
        return Ok(None);
    }
    if !root.eq_ignore_ascii_case(TREE) {
        return match order_and_name(file_name).is_some() && is_meant_for_tree(root, folders) {
            true => Err(format!("it would never run, as it is not under `{TREE}/`")),
            false => Ok(None),
        };
    }
    let (stem, ending) = file_name.split_once('.').unwrap_or((file_name, ""));
    let is_python = file_name.to_lowercase().ends_with(".py");

    let Some((order, name)) = order_and_name(file_name) else {
        // Code that does not run must not pass for a guard that does.
        let is_program =
            [&b"#!"[..], b"\x7fELF", b"\xcf\xfa\xed\xfe"].iter().any(|magic| file.bytes.starts_with(magic));
        let is_code = (is_python && stem != "__init__") || is_program;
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
    Ok(Some(TreeFile { file, target: target_of(folders)?, order, name, is_python }))
}

impl TreeFile<'_> {
    /// What its user should know if a builtin has its name.
    pub fn name_clash(&self) -> Option<String> {
        let shadowing = self.shadowed_builtin().map(|builtin| format!("shadows {builtin}"));
        shadowing.or_else(|| {
            let builtin = self.builtin_of_its_name(true)?;
            Some(format!("is named like {builtin}, which is a guard. No file replaces a guard, so both run"))
        })
    }

    pub fn shadowed_builtin(&self) -> Option<String> {
        self.builtin_of_its_name(false)
    }

    fn builtin_of_its_name(&self, guard: bool) -> Option<String> {
        let Target { site, phase } = self.target;
        let is_it = |info: &crate::ExtensionInfo| {
            info.tier == Tier::Linked && (info.guard, info.phase, &*info.name) == (guard, phase, self.name)
        };
        site.linked()
            .iter()
            .any(|entry| is_it(&entry.info))
            .then(|| format!("the builtin `{}` at {}/{phase}", self.name, site.key()))
    }
}
