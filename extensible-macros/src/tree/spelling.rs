//! The nearest name for a misspelt folder, and whether a folder names a private module.
//!
//! Only rustc knows which points exist, and it tells a macro nothing. So the names come from a rough
//! reading of the host's source. They decide how an error is worded, and never whether there is one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// One part of a key that the tree probably cannot name.
#[derive(Clone)]
pub struct Misspelling {
    /// The index of the part in the key. The crate's name is part 0.
    pub part: usize,
    /// The close name that is in the source. It is the part itself if that is a private module.
    pub nearest: String,
}

/// The names of each crate that a tree has asked about.
#[derive(Default)]
pub struct Spelling(BTreeMap<String, Names>);

#[derive(Default)]
struct Names {
    modules_and_types: BTreeSet<String>,
    points: BTreeSet<String>,
    /// For each name of a module, whether every module of that name is out of a tree's reach.
    is_private: BTreeMap<String, bool>,
}

impl Spelling {
    pub fn check(&mut self, key: &str) -> Option<Misspelling> {
        let parts: Vec<_> = key.split("::").collect();
        let crates = crates();
        if let Some(nearest) = nearest(parts[0], &crates.keys().cloned().collect()) {
            return Some(Misspelling { part: 0, nearest });
        }
        let names = self.0.entry(parts[0].to_owned()).or_insert_with(|| Names::of(parts[0], &crates));
        parts.iter().enumerate().skip(1).find_map(|(part, name)| {
            // A crate can name the private modules at its own root.
            let is_at_own_root = part == 1 && is_own(parts[0]);
            if part + 1 < parts.len() && !is_at_own_root && names.is_private.get(*name) == Some(&true) {
                return Some(Misspelling { part, nearest: (*name).to_owned() });
            }
            let known = if part + 1 == parts.len() { &names.points } else { &names.modules_and_types };
            Some(Misspelling { part, nearest: nearest(name, known)? })
        })
    }
}

impl Names {
    fn of(name: &str, crates: &BTreeMap<String, Option<PathBuf>>) -> Self {
        let mut files = crates.get(name).and_then(Option::as_deref).map(sources_of_library).unwrap_or_default();
        if is_own(name) {
            own_sources(&mut files);
        }
        let mut names = Self::default();
        files
            .iter()
            .filter_map(|file| fs::read_to_string(file).ok())
            .for_each(|source| names.read(&source, is_own(name)));
        names
    }

    fn read(&mut self, source: &str, is_own: bool) {
        let mut is_marked = false;
        for line in source.lines().map(str::trim_start).filter(|line| !line.starts_with("//")) {
            let is_attribute = line.contains("extensible") && line.contains("#[");
            if !(is_marked || is_attribute || ["mod ", "struct ", "enum ", "trait "].iter().any(|w| line.contains(w))) {
                continue;
            }
            is_marked |= is_attribute;
            let words: Vec<_> = line
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| !["", "r"].contains(word))
                .collect();
            for pair in words.windows(2) {
                if pair[0] == "mod" {
                    let is_public = line.contains("pub mod ") || (is_own && line.contains("pub("));
                    *self.is_private.entry(pair[1].to_owned()).or_insert(true) &= !is_public;
                }
                match pair[0] {
                    "mod" | "struct" | "enum" | "trait" => drop(self.modules_and_types.insert(pair[1].to_owned())),
                    "name" if is_attribute => drop(self.points.insert(pair[1].to_owned())),
                    "fn" if std::mem::take(&mut is_marked) => drop(self.points.insert(pair[1].to_owned())),
                    _ => {}
                }
            }
        }
    }
}

fn is_own(name: &str) -> bool {
    env::var("CARGO_CRATE_NAME").is_ok_and(|own| own == name)
}

/// The crate that is being compiled, and each of its dependencies with the library file that was passed to rustc.
fn crates() -> BTreeMap<String, Option<PathBuf>> {
    let arguments: Vec<_> = env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let externs = arguments.windows(2).filter(|pair| pair[0] == "--extern").filter_map(|pair| pair[1].split_once('='));
    let own = env::var("CARGO_CRATE_NAME").map(|name| (name, None));
    own.into_iter().chain(externs.map(|(name, file)| (name.to_owned(), Some(file.into())))).collect()
}

/// Beside `libshop-HASH.rmeta`, rustc writes `shop-HASH.d`, in which each source is a `make` target.
fn sources_of_library(library: &Path) -> BTreeSet<PathBuf> {
    let stem = library.file_stem().unwrap_or_default().to_string_lossy();
    let rules = fs::read_to_string(library.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(&stem))));
    let targets = rules.iter().flat_map(|rules| rules.lines()).filter_map(|line| line.strip_suffix(':'));
    targets.filter(|file| file.ends_with(".rs")).map(|file| file.replace("\\ ", " ").into()).collect()
}

/// Adds the files in `src`, and those beside the file that calls `extensions!`.
fn own_sources(files: &mut BTreeSet<PathBuf>) {
    let beside = proc_macro::Span::call_site().local_file().and_then(|file| Some(file.parent()?.to_owned()));
    let src = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("src");
    let mut folders = Vec::from_iter([(src, true)].into_iter().chain(beside.map(|folder| (folder, false))));
    while let Some((folder, descends)) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if descends && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push((entry.path(), true));
            } else if entry.path().extension().is_some_and(|extension| extension == "rs") {
                files.insert(entry.path());
            }
        }
    }
}

/// `None` if `given` is known, or nothing is within one edit for every three letters.
fn nearest(given: &str, known: &BTreeSet<String>) -> Option<String> {
    if known.contains(given) {
        return None;
    }
    let scored =
        known.iter().map(|name| (edits(&given.to_lowercase(), &name.to_lowercase()), edits(given, name), name));
    scored.min().filter(|(edits, ..)| *edits <= (given.len() / 3).max(1)).map(|(.., name)| name.clone())
}

/// The edit distance, in which swapping two neighbours is one edit.
fn edits(a: &str, b: &str) -> usize {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let mut table: Vec<Vec<_>> = (0..=a.len()).map(|i| (i..=i + b.len()).collect()).collect();
    for (i, j) in (1..=a.len()).flat_map(|i| (1..=b.len()).map(move |j| (i, j))) {
        let replaced = table[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
        table[i][j] = replaced.min(table[i - 1][j] + 1).min(table[i][j - 1] + 1);
        if i > 1 && j > 1 && (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]) {
            table[i][j] = table[i][j].min(table[i - 2][j - 2] + 1);
        }
    }
    table[a.len()][b.len()]
}
