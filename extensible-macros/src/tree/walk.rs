//! Reading a tree from disk, and everything that can be wrong with its names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::scan;
use crate::names;
use crate::phase::Phase;

/// The limit on a tree's depth, which also stops a symlink that leads back into the tree.
const DEEPEST: usize = 32;

#[derive(Default)]
pub struct Folder {
    pub files: Vec<File>,
    /// The subfolders that have files somewhere below them.
    pub folders: BTreeMap<String, Folder>,
}

pub struct File {
    pub key: String,
    pub phase: Phase,
    pub order: u32,
    pub name: String,
    /// The path for messages, relative to the package's root, with `/` on every platform.
    pub shown: String,
    pub path: String,
    pub contents: scan::Contents,
}

impl File {
    pub fn module(&self) -> proc_macro2::Ident {
        super::module_name(&format!("_{}_{}", self.order, self.name))
    }
}

/// Returns the valid files, and an error message for each invalid one.
pub fn read(package: &Path, tree: &Path) -> (Folder, Vec<String>) {
    // Resolve `..` and symlinks, so that rustc's messages show the paths that the files' author knows.
    let root = package.join(tree);
    let root = root.canonicalize().unwrap_or(root);
    let mut walk = Walk { root, tree, parts: Vec::new(), faults: Vec::new(), too_deep: false };
    (walk.folder(), walk.faults)
}

struct Walk<'a> {
    root: PathBuf,
    /// The root as the user wrote it.
    tree: &'a Path,
    /// The folders from the tree's root to here.
    parts: Vec<String>,
    faults: Vec<String>,
    too_deep: bool,
}

impl Walk<'_> {
    fn below(&self, root: &Path) -> PathBuf {
        self.parts.iter().fold(root.to_owned(), |path, part| path.join(part))
    }

    fn folder(&mut self) -> Folder {
        let (here, mut folder) = (self.below(self.tree), Folder::default());
        if self.parts.len() > DEEPEST {
            self.too_deep = true;
            self.faults.push(format!(
                "`{}` is more than {DEEPEST} folders deep; does a symlink lead back into the tree?",
                shown(&here)
            ));
        }
        let entries =
            fs::read_dir(self.below(&self.root)).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.unwrap_or_else(|error| {
            self.faults.push(format!("cannot read the folder `{}`, counted from `Cargo.toml`: {error}", shown(&here)));
            Vec::new()
        });
        entries.sort();

        for path in entries {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if name.starts_with('.') || self.too_deep {
                continue;
            }
            if path.is_dir() {
                self.parts.push(name.clone());
                let inner = self.folder();
                self.parts.pop();
                if !inner.files.is_empty() || !inner.folders.is_empty() {
                    folder.folders.insert(name, inner);
                }
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rs")) {
                let shown = shown(&here.join(&name));
                match self.file(&path, &shown, &folder.files) {
                    Ok(file) => folder.files.push(file),
                    Err(fault) => self.faults.push(format!("`{shown}` {fault}")),
                }
            } else if is_misnamed(&name, &path) {
                let stem = name.split('.').next().unwrap_or_default();
                self.faults.push(format!(
                    "`{}` would never run. Name it `{stem}.rs`, or move it out of the tree",
                    shown(&here.join(&name))
                ));
            }
        }
        if self.too_deep { Folder::default() } else { folder }
    }

    fn file(&self, path: &Path, shown: &str, siblings: &[File]) -> Result<File, String> {
        let (phase, key) = self
            .parts
            .split_last()
            .and_then(|(last, key)| Some((Phase::named(last)?, key)))
            .ok_or("is not directly in a `start`, `around` or `end` folder")?;
        if key.len() < 2 || !key.iter().all(|part| names::is_identifier(part)) {
            return Err("needs one folder for each part of its point's key, from the crate's name on: `shop/cart/Cart/add/` for `shop::cart::Cart::add`".to_owned());
        }

        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let (order, name) = order_and_name(&stem)?;
        if let Some(other) = siblings.iter().find(|other| other.name == name) {
            return Err(format!(
                "and `{}` are both named `{name}`. Rename one, so that it can be disabled or replaced alone",
                other.shown
            ));
        }

        let source = fs::read_to_string(path).map_err(|error| format!("cannot be read: {error}"))?;
        let contents = scan::read(&source)?;
        let path = path.to_str().ok_or("has a path that is not UTF-8")?.to_owned();
        Ok(File { key: key.join("::"), phase, order, name: name.to_owned(), shown: shown.to_owned(), path, contents })
    }
}

/// Whether a file that does not end in `.rs` looks meant to be an extension. A backup such as `_10_trim.rs.orig` or
/// `_10_trim.rs~` does not, and neither does data that lies beside an extension.
fn is_misnamed(name: &str, path: &Path) -> bool {
    let name = name.to_lowercase();
    let (stem, suffix) = name.split_once('.').unwrap_or((&name, ""));
    let has_extension = || fs::read_to_string(path).is_ok_and(|source| scan::has_extension(&source));
    order_and_name(stem).is_ok()
        && match suffix.trim_end() {
            "" | "rs" | "rs." | "rs.txt" => true,
            other => !other.starts_with("rs") && has_extension(),
        }
}

fn order_and_name(stem: &str) -> Result<(u32, &str), String> {
    let numbered = stem.strip_prefix('_').and_then(|rest| rest.split_once('_'));
    let Some((number, name)) =
        numbered.filter(|(number, _)| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
    else {
        let name = stem.trim_matches(|c: char| c == '_' || c.is_ascii_digit());
        return Err(format!(
            "needs a number that gives its order, and a name, as in `_50_{}.rs`",
            if name.is_empty() { "name" } else { name }
        ));
    };
    if name.is_empty() || !names::is_identifier(&format!("_0{name}")) {
        return Err("needs a name of letters, digits and underscores after its number".to_owned());
    }
    Ok((number.parse().map_err(|_| format!("has a number above {}", u32::MAX))?, name))
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
