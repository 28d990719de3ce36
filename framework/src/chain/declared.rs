//! A typed extension as its source declares it, and the entry that it becomes.

use std::any::Any;

use super::{Action, AnyHook, Entry, Fusion, Site, Typed};
use crate::dispatch::Shortcut;
use crate::{Extension, ExtensionInfo, Phase, Tier};

/// What an extension's attribute and place say about it.
pub struct Declared {
    pub name: &'static str,
    pub phase: Phase,
    pub order: u32,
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
    /// Not generic, so that it is compiled once and not for each point.
    pub(crate) fn attach(
        self,
        site: &'static Site,
        shortcut: &'static dyn Shortcut,
        keeps: u64,
        hook: Box<dyn Any + Send + Sync>,
        fused: Option<Box<dyn Any + Send + Sync>>,
    ) -> Extension {
        let Self { name, phase, order, guard, optional, is_async, profile, fusion, module, file, line } = self;
        let (name, file) = (name.into(), file.into());
        let info = ExtensionInfo { name, phase, order, tier: Tier::Linked, guard, optional, module, file, line };
        let (hook, fused) = (hook.into(), fused.map(AnyHook::from));
        let action = Action::Typed(Typed { hook, is_async, keeps, shortcut, fusion, fused });
        Extension { entries: vec![(site, Entry { info, profile, action })] }
    }
}
