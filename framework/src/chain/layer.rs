//! Layers: the changes that one scope makes to the extensions of each point.

use std::sync::Arc;

use super::{Attached, Entry, IdMap, Site};

/// One scope's changes, by site id. While a layer exists, the points that it changes check for a scope on each call.
/// Other points are not slowed down.
pub(crate) struct Layer(IdMap<usize, Edits>);

struct Edits {
    site: &'static Site,
    profiled: Vec<Arc<Entry>>,
    disabled: Vec<String>,
    added: Vec<Arc<Entry>>,
}

impl Layer {
    pub(crate) fn new(
        profiled: Vec<Attached>,
        disabled: Vec<(&'static Site, String)>,
        added: impl Iterator<Item = Attached>,
    ) -> Self {
        let mut layer = Self(IdMap::default());
        for (site, entry) in profiled {
            layer.edits(site).profiled.push(entry);
        }
        for (site, name) in disabled {
            layer.edits(site).disabled.push(name);
        }
        for (site, entry) in added {
            layer.edits(site).added.push(entry);
        }
        layer
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn changes(&self, site: &Site) -> bool {
        self.0.contains_key(&site.id())
    }

    fn edits(&mut self, site: &'static Site) -> &mut Edits {
        self.0.entry(site.id()).or_insert_with(|| {
            site.scope_created();
            Edits { site, profiled: Vec::new(), disabled: Vec::new(), added: Vec::new() }
        })
    }

    /// Applies `layers`, outermost first, to the entries of `site`.
    pub(super) fn apply(layers: &[&Self], site: &Site, entries: &mut Vec<Arc<Entry>>) {
        let edits = || layers.iter().filter_map(|layer| layer.0.get(&site.id()));
        // Apply all profiles first, so that an inner profile does not bring back what an outer scope disabled.
        for file in edits().flat_map(|edits| &edits.profiled) {
            let is_replaced = |other: &Entry| other.profile != file.profile && other.is_replaced_by(&file.info);
            entries.retain(|other| !Arc::ptr_eq(file, other) && !is_replaced(other));
            entries.push(Arc::clone(file));
        }
        for edits in edits() {
            entries
                .retain(|entry| !entry.is_extension() || !edits.disabled.iter().any(|name| *name == entry.info.name));
            entries.extend_from_slice(&edits.added);
        }
    }
}

impl Drop for Layer {
    fn drop(&mut self) {
        for edits in self.0.values() {
            edits.site.scope_dropped();
        }
    }
}
