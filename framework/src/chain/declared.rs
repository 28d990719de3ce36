//! A typed extension as its source declares it, and the entry that it becomes.

use std::sync::Arc;

use super::entry::Typed;
use super::{Action, AnyHook, Entry, Site, Wiring};
use crate::data::{ExtensionInfo, Phase, Tier};

/// The properties of an extension that come from its attribute and its location.
pub struct Declared {
    pub name: &'static str,
    pub phase: Phase,
    pub order: u32,
    pub before: &'static [&'static str],
    pub after: &'static [&'static str],
    /// The names of the arguments that the extension asks for.
    pub asks: &'static [&'static str],
    pub guard: bool,
    pub optional: bool,
    pub is_async: bool,
    pub profile: Option<&'static str>,
    pub fusion: Option<&'static Fusion>,
    /// Whether this is the first file of its fusion, whose hook can also run the others.
    pub leads_fusion: bool,
    pub module: &'static str,
    pub file: &'static str,
    pub line: u32,
}

/// A run of neighbouring files in one folder that are also compiled as a single hook. Its address identifies it.
pub struct Fusion {
    pub files: u32,
}

/// An extension's hook, with what only its types can tell.
pub struct Made {
    pub(crate) hook: AnyHook,
    pub(crate) site: fn() -> &'static Site,
    pub(crate) may_retry: bool,
}

impl Declared {
    /// `make` makes the extension's hook. It is called once here, and again for each plan.
    pub(crate) fn entry(&'static self, make: Arc<dyn Fn(Wiring) -> Made + Send + Sync>) -> (&'static Site, Entry) {
        let Made { site, may_retry, .. } = make(Wiring::default());
        let site = site();
        let owned = |names: &[&'static str]| names.iter().map(|&name| name.into()).collect();
        let info = ExtensionInfo {
            name: self.name.into(),
            phase: self.phase,
            order: self.order,
            tier: Tier::Linked,
            guard: self.guard,
            optional: self.optional,
            module: self.module,
            file: self.file.into(),
            line: self.line,
            before: owned(self.before),
            after: owned(self.after),
        };
        let asks = site.meta.places_of(&|name| self.asks.contains(&name));
        let action = Action::Typed(Typed { declared: self, make, asks, may_retry });
        (site, Entry { info, profile: self.profile, action })
    }
}
