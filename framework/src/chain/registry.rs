//! The points and extensions that the linker gathered.

use std::sync::{Arc, LazyLock};

use super::link::{Item, WHY_ABSENT, items};
use super::{Attached, Entry, IdMap, Site};
use crate::data::AttachError;

#[derive(Default)]
struct Linked {
    by_site: IdMap<usize, Vec<Arc<Entry>>>,
    profiled: Vec<Attached>,
}

static LINKED: LazyLock<Linked> = LazyLock::new(|| {
    let mut linked = Linked::default();
    for item in items() {
        if let Item::Point(site) = item {
            linked.by_site.insert(site.id(), Vec::new());
        }
    }
    for item in items() {
        let Item::Extension { declared, make } = item else { continue };
        let (site, entry) = declared.entry(Arc::new(make));
        let entry = Arc::new(entry);
        if entry.profile.is_some() {
            linked.profiled.push((site, Arc::clone(&entry)));
        }
        if let Some(entries) = linked.by_site.get_mut(&site.id()) {
            entries.push(entry);
        }
    }
    linked
});

static SITES: LazyLock<Vec<&'static Site>> = LazyLock::new(|| {
    let mut sites: Vec<_> =
        items().filter_map(|item| if let Item::Point(site) = item { Some(*site) } else { None }).collect();
    sites.sort_by_key(|site| (site.key(), site.meta.file, site.meta.line));
    sites
});

/// # Panics
///
/// Every point links an entry of its own. If that is absent, so may its guards be, and the point must not run.
pub(super) fn linked_to(site: &Site) -> &'static [Arc<Entry>] {
    let Some(entries) = LINKED.by_site.get(&site.id()) else {
        panic!(
            "hookpoint cannot find `{}` among the linked items, so its guards would not run: {WHY_ABSENT}",
            site.meta.key
        )
    };
    entries
}

pub(crate) fn profile(name: &str) -> Vec<Attached> {
    LINKED.profiled.iter().filter(|(_, entry)| entry.profile == Some(name)).cloned().collect()
}

/// All linked points, sorted by key.
pub(crate) fn sites() -> &'static [&'static Site] {
    &SITES
}

pub(crate) fn by_key(key: &str) -> Result<&'static Site, AttachError> {
    let first = sites().partition_point(|site| site.key() < key);
    let mut found = sites()[first..].iter().take_while(|site| site.key() == key);
    match (found.next(), found.next()) {
        (Some(site), None) => Ok(site),
        (Some(_), Some(_)) => Err(AttachError::AmbiguousKey { key: key.to_owned() }),
        (None, _) => Err(AttachError::UnknownPoint { key: key.to_owned() }),
    }
}

/// The points that a key or a glob names.
pub(crate) fn by_pattern(pattern: &str) -> Result<Vec<&'static Site>, AttachError> {
    if !pattern.contains('*') {
        return Ok(vec![by_key(pattern)?]);
    }
    let found: Vec<_> = sites().iter().copied().filter(|site| matches(pattern, site.key())).collect();
    if found.is_empty() { Err(AttachError::UnknownPoint { key: pattern.to_owned() }) } else { Ok(found) }
}

/// Whether `key` matches `glob`, in which `*` stands for any text. Matching each literal piece at its first occurrence
/// is enough, so there is no backtracking.
pub(crate) fn matches(glob: &str, key: &str) -> bool {
    let Some((prefix, rest)) = glob.split_once('*') else { return glob == key };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = key.strip_prefix(prefix).and_then(|key| key.strip_suffix(suffix));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))).is_some()
}
