//! Names that differ only in letter case. Windows and macOS would take them for one, so they are a fault everywhere.

use std::collections::{BTreeSet, HashMap};

/// Pairs each name with an earlier one, if the two differ only in case.
pub(super) fn twins<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<(&'a str, &'a str)> {
    let mut first_spellings = HashMap::new();
    let pairs = names.into_iter().map(|name| (name, *first_spellings.entry(name.to_uppercase()).or_insert(name)));
    pairs.filter(|(name, first)| name != first).collect()
}

/// Like [`twins`], for files and the folders that hold them.
pub(super) fn twin_paths<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<(&'a str, &'a str)> {
    let with_folders = |path: &'a str| path.match_indices('/').map(move |(end, _)| &path[..end]).chain([path]);
    let folder_of = |path: &'a str| path.rsplit_once('/').map(|(folder, _)| folder);
    let mut pairs = twins(BTreeSet::from_iter(paths.flat_map(with_folders)));
    // What lies in twin folders would only repeat their fault.
    pairs.retain(|(path, first)| folder_of(path) == folder_of(first));
    pairs
}
