//! What a plugin's file names say, which is all that is known of it before it runs.

use super::builder::Target;
use super::snapshot::{File, Snapshot};
use crate::{Phase, Tier};

pub(super) const CALLBACKS: &str = "register_callbacks.py";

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
    if files.is_empty() && faults.is_empty() && callbacks(snapshot).is_none() {
        faults.push(format!("it has neither a `{CALLBACKS}` nor an extension under `_functions/`"));
    }
    (files, faults)
}

pub(super) fn callbacks(snapshot: &Snapshot) -> Option<&File> {
    snapshot.files.iter().find(|file| file.path.eq_ignore_ascii_case(CALLBACKS))
}

fn classify(file: &File) -> Result<Option<TreeFile<'_>>, String> {
    let parts = Vec::from_iter(file.path.split('/'));
    let [root, folders @ .., file_name] = &parts[..] else { return Ok(None) };
    // An editor's backup would otherwise run beside the file itself.
    if !root.eq_ignore_ascii_case("_functions") || file_name.ends_with('~') {
        return Ok(None);
    }
    let (stem, ending) = file_name.split_once('.').unwrap_or((file_name, ""));
    let is_python = file_name.to_lowercase().ends_with(".py");

    let numbered = stem.strip_prefix('_').and_then(|rest| rest.split_once('_')).filter(|(_, name)| !name.is_empty());
    let Some((order, name)) = numbered.and_then(|(number, name)| Some((number.parse().ok()?, name))) else {
        // Code that does not run must not pass for a guard that does.
        let is_code = (is_python && stem != "__init__") || file.bytes.starts_with(b"#!");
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
    let target = match folders {
        [key @ .., phase] if phase.eq_ignore_ascii_case("start") => Target::new(&key.join("::"), Phase::Start)?,
        [key @ .., phase] if phase.eq_ignore_ascii_case("end") => Target::new(&key.join("::"), Phase::End)?,
        _ => return Err("it is not directly in a `start` or `end` folder".to_owned()),
    };
    Ok(Some(TreeFile { file, target, order, name, is_python }))
}

impl TreeFile<'_> {
    pub fn shadowed_builtin(&self) -> Option<String> {
        let Target { site, phase } = self.target;
        let is_replaced = |info: &crate::ExtensionInfo| {
            info.tier == Tier::Linked && !info.guard && (info.phase, &*info.name) == (phase, self.name)
        };
        site.linked()
            .iter()
            .any(|entry| is_replaced(&entry.info))
            .then(|| format!("the builtin `{}` at {}/{phase}", self.name, site.key()))
    }
}
