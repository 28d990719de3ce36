//! The points and extensions that the linker gathered.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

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

/// Every key that a point has or has had, sorted.
static KEYS: LazyLock<Vec<(&'static str, &'static Site)>> = LazyLock::new(|| {
    let mut keys = Vec::from_iter(sites().iter().flat_map(|&site| site.keys().map(move |key| (key, site))));
    keys.sort_by_key(|(key, _)| *key);
    keys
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

/// Every key that a point has or has had, sorted, with that point.
pub(crate) fn keys() -> &'static [(&'static str, &'static Site)] {
    &KEYS
}

/// The points that have or have had this key.
pub(crate) fn all_by_key(key: &str) -> impl Iterator<Item = &'static Site> {
    let first = keys().partition_point(|(other, _)| *other < key);
    keys()[first..].iter().take_while(move |(other, _)| *other == key).map(|(_, site)| *site)
}

pub(crate) fn by_key(key: &str) -> Result<&'static Site, AttachError> {
    let mut found = all_by_key(key);
    match (found.next(), found.next()) {
        (Some(site), None) => Ok(site),
        (Some(_), Some(_)) => Err(AttachError::AmbiguousKey { key: key.to_owned() }),
        (None, _) => Err(AttachError::UnknownPoint { key: key.to_owned() }),
    }
}

/// The points that a key or a glob names. If it names one only by a former key, standard error gets a notice.
pub(crate) fn by_pattern(pattern: &str) -> Result<Vec<&'static Site>, AttachError> {
    let found = match pattern.contains('*') {
        true => sites().iter().copied().filter(|site| site.keys().any(|key| matches(pattern, key))).collect(),
        false => vec![by_key(pattern)?],
    };
    found.iter().for_each(|site| tell_if_renamed(pattern, site));
    if found.is_empty() { Err(AttachError::UnknownPoint { key: pattern.to_owned() }) } else { Ok(found) }
}

pub(crate) fn tell_if_renamed(pattern: &str, site: &'static Site) {
    if let Some(former) = site.keys().find(|key| matches(pattern, key)).filter(|key| *key != site.key()) {
        tell_once(format!("the point `{former}` is now `{}`", site.key()));
    }
}

/// Writes a notice on standard error, unless this process has written it before.
pub(crate) fn tell_once(notice: String) {
    static TOLD: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut told = TOLD.lock().unwrap_or_else(PoisonError::into_inner);
    if !told.contains(&notice) {
        let _ = writeln!(io::stderr(), "hookpoint: {notice}");
        told.push(notice);
    }
}

/// Whether `key` matches `glob`, in which `*` stands for any text. Matching each literal piece at its first occurrence
/// is enough, so there is no backtracking.
pub(crate) fn matches(glob: &str, key: &str) -> bool {
    let Some((prefix, rest)) = glob.split_once('*') else { return glob == key };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = key.strip_prefix(prefix).and_then(|key| key.strip_suffix(suffix));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))).is_some()
}
