//! Entries: each is one extension, or one instruction such as "disable", attached to one point.

use std::any::Any;
use std::fmt;
use std::io::Write;
use std::sync::Arc;

use super::Site;
use crate::dispatch::Shortcut;
use crate::{ExtensionInfo, Tier};

pub(crate) type Attached = (&'static Site, Arc<Entry>);

/// A type-erased hook: the closure that calls an extension. It holds a `Box<H>`, where `H` is the point's hook type.
pub(crate) type AnyHook = Arc<dyn Any + Send + Sync>;

pub(crate) struct Entry {
    pub(crate) info: ExtensionInfo,
    pub(crate) profile: Option<&'static str>,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Typed(Typed),
    /// Removes the extensions that have this entry's name. It is not itself a step of the chain.
    Disable,
    #[cfg(feature = "dynamic")]
    Json(crate::dynamic::Handler),
    /// Receives a report on each extension that runs. It is not itself a step of the chain.
    #[cfg(feature = "dynamic")]
    Trace(crate::dynamic::Tracer),
}

pub(crate) struct Typed {
    pub(crate) hook: AnyHook,
    pub(crate) is_async: bool,
    /// One bit for each argument that the extension asks for.
    pub(crate) asks: u64,
    pub(crate) may_retry: bool,
    pub(crate) shortcut: &'static dyn Shortcut,
    pub(crate) fusion: Option<&'static Fusion>,
    /// The hook that runs all files of a fusion. Only the fusion's first file has it.
    pub(crate) fused: Option<AnyHook>,
}

/// A run of neighbouring files in one folder that are also compiled as a single hook. Its address identifies it.
pub struct Fusion {
    pub files: u32,
}

impl Entry {
    pub(crate) fn typed(&self) -> Option<&Typed> {
        match &self.action {
            Action::Typed(typed) => Some(typed),
            _ => None,
        }
    }

    pub(super) fn is_extension(&self) -> bool {
        match self.action {
            Action::Typed(_) => true,
            #[cfg(feature = "dynamic")]
            Action::Json(_) => true,
            _ => false,
        }
    }

    /// One bit for each argument that the extension asks for.
    pub(super) fn asks(&self) -> u64 {
        match &self.action {
            Action::Typed(typed) => typed.asks,
            #[cfg(feature = "dynamic")]
            Action::Json(handler) => handler.asked.arguments,
            _ => 0,
        }
    }

    /// Reports on standard error that this extension was skipped, for when the call cannot return that as an error.
    pub(crate) fn report(&self, site: &Site, cause: &dyn fmt::Display) {
        let info = &self.info;
        let cause = cause.to_string().replace(char::is_control, " ");
        // Unlike `eprintln!`, this does not panic when standard error is closed.
        let _ = writeln!(
            std::io::stderr(),
            "hookpoint: skipped `{}` ({}:{}) at the {} of `{}`: {cause}",
            info.name,
            info.file,
            info.line,
            info.phase,
            site.key(),
        );
    }

    /// Whether `file` replaces this entry: the entry is linked, is not a guard, and has the same name and phase.
    pub(crate) fn is_replaced_by(&self, file: &ExtensionInfo) -> bool {
        let own = &self.info;
        own.tier == Tier::Linked && !own.guard && (own.phase, &own.name) == (file.phase, &file.name)
    }
}
