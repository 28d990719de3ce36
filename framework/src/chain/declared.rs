//! A typed extension as its source declares it, and the entry that it becomes.

use std::any::Any;

use super::{Action, AnyHook, Entry, Fusion, Site, Typed};
use crate::dispatch::Shortcut;
use crate::{Extension, ExtensionInfo, Phase, Tier};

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
    pub module: &'static str,
    pub file: &'static str,
    pub line: u32,
}

impl Declared {
    /// Builds the extension. This is not generic, so that it is compiled once and not for each point.
    pub(crate) fn attach(
        self,
        site: &'static Site,
        shortcut: &'static dyn Shortcut,
        may_retry: bool,
        hook: Box<dyn Any + Send + Sync>,
        fused: Option<Box<dyn Any + Send + Sync>>,
    ) -> Extension {
        let Self {
            name,
            phase,
            order,
            before,
            after,
            asks,
            guard,
            optional,
            is_async,
            profile,
            fusion,
            module,
            file,
            line,
        } = self;
        let (name, file, tier) = (name.into(), file.into(), Tier::Linked);
        let [before, after] = [before, after].map(|names| names.iter().map(|&name| name.into()).collect());
        let info = ExtensionInfo { name, phase, order, tier, guard, optional, module, file, line, before, after };
        let asks = site.meta.places_of(&|name| asks.contains(&name));
        let (hook, fused) = (hook.into(), fused.map(AnyHook::from));
        let action = Action::Typed(Typed { hook, is_async, asks, may_retry, shortcut, fusion, fused });
        Extension { entries: vec![(site, Entry { info, profile, action })] }
    }
}
