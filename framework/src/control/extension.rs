//! Extensions made at run time, and their process-wide registration.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::call::provided::{self, Value};
use crate::chain::{Attached, Entry, Site};
use crate::data::Tier;

/// An extension that is not attached yet, as made by [`extension_fn!`](crate::extension_fn).
///
/// [`register`](Self::register) it for the whole process, or [add](crate::ScopeBuilder::add) it
/// to a scope.
#[must_use = "an extension does nothing until it is registered or added to a scope"]
pub struct Extension {
    /// One entry per point. There are several if the extension was attached by a glob.
    pub(crate) entries: Vec<(&'static Site, Entry)>,
}

impl Extension {
    /// Attaches the extension on every thread, until the handle is dropped.
    ///
    /// Calls that are already running keep the extensions that they began with.
    pub fn register(self) -> Handle {
        let mut handle = Handle::EMPTY;
        handle.replace(self.into_tier(Tier::Host).collect());
        handle
    }

    pub(crate) fn into_tier(self, tier: Tier) -> impl Iterator<Item = Attached> {
        self.entries.into_iter().map(move |(site, mut entry)| {
            entry.info.tier = tier;
            (site, Arc::new(entry))
        })
    }
}

impl fmt::Debug for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.entries.iter().map(|(site, entry)| (site.key(), &entry.info))).finish()
    }
}

/// Makes `value` available through [`provided`](crate::provided) on every thread, until the handle is dropped.
///
/// This is how linked extensions get values that only the host can create, such as a database pool or settings.
///
/// ```
/// struct Currency(&'static str);
///
/// let handle = hookpoint::provide(Currency("EUR"));
/// assert_eq!(hookpoint::provided::<Currency>().unwrap().0, "EUR");
/// drop(handle);
/// assert!(hookpoint::provided::<Currency>().is_none());
/// ```
pub fn provide<T: Send + Sync + 'static>(value: T) -> Handle {
    let value: Value = Arc::new(value);
    provided::offer(Arc::clone(&value));
    Handle { attached: Vec::new(), provided: Some(value) }
}

/// A handle that undoes [`register`](Extension::register), [`install`](crate::install), [`provide`](crate::provide) or
/// [`disable`](crate::disable) when it is dropped.
#[must_use = "dropping the handle undoes its effect; call `.keep()` to leave it for good"]
pub struct Handle {
    attached: Vec<Attached>,
    provided: Option<Value>,
}

impl Handle {
    pub(crate) const EMPTY: Self = Self { attached: Vec::new(), provided: None };

    /// Swaps the attached entries for `new`. The swap is atomic per point: a call sees all of the old entries or all of
    /// the new.
    pub(crate) fn replace(&mut self, new: Vec<Attached>) {
        struct Swap {
            site: &'static Site,
            old: Vec<Arc<Entry>>,
            new: Vec<Arc<Entry>>,
        }

        let mut by_site = BTreeMap::new();
        let empty = |site| Swap { site, old: Vec::new(), new: Vec::new() };
        for (site, entry) in &self.attached {
            by_site.entry(site.id()).or_insert_with(|| empty(site)).old.push(Arc::clone(entry));
        }
        for (site, entry) in &new {
            by_site.entry(site.id()).or_insert_with(|| empty(site)).new.push(Arc::clone(entry));
        }
        for Swap { site, old, new } in by_site.values() {
            site.replace(old, new);
        }
        self.attached = new;
    }

    /// Consumes the handle without undoing its effect, which then lasts until the process ends.
    pub fn keep(mut self) {
        self.attached.clear();
        self.provided = None;
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.replace(Vec::new());
        if let Some(value) = &self.provided {
            provided::withdraw(value);
        }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.attached.iter().map(|(site, entry)| (site.key(), &entry.info))).finish()
    }
}
