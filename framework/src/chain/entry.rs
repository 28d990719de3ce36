//! One extension on one point.

use std::any::Any;
use std::fmt;
use std::io::Write;
use std::sync::Arc;

use super::Site;
use crate::dispatch::Shortcut;
use crate::{ExtensionInfo, Tier};

pub(crate) type Attached = (&'static Site, Arc<Entry>);

/// A `Box` of one of the point's hook types.
pub(crate) type AnyHook = Arc<dyn Any + Send + Sync>;

pub(crate) struct Entry {
    pub(crate) info: ExtensionInfo,
    pub(crate) profile: Option<&'static str>,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Typed(Typed),
    /// Not a step of the chain: it takes out those of its name.
    Disable,
    #[cfg(feature = "dynamic")]
    Json(crate::dynamic::Handler),
    /// Not a step of the chain: it is told about the others.
    #[cfg(feature = "dynamic")]
    Trace(crate::dynamic::Tracer),
}

pub(crate) struct Typed {
    pub(crate) hook: AnyHook,
    pub(crate) is_async: bool,
    /// One bit for each argument that it asks for.
    pub(crate) asks: u64,
    pub(crate) may_retry: bool,
    pub(crate) shortcut: &'static dyn Shortcut,
    pub(crate) fusion: Option<&'static Fusion>,
    /// The first file of a fusion has the hook that runs them all.
    pub(crate) fused: Option<AnyHook>,
}

/// Neighbouring files of one folder that are also compiled as one hook. Its address is its identity.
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

    /// One bit for each argument that it asks for.
    pub(super) fn asks(&self) -> u64 {
        match &self.action {
            Action::Typed(typed) => typed.asks,
            #[cfg(feature = "dynamic")]
            Action::Json(handler) => handler.asked.arguments,
            _ => 0,
        }
    }

    /// Tells of an extension that was skipped, where the call has no error to carry the news.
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

    /// Whether it is linked and no guard, and has the name and phase of `file`.
    pub(crate) fn is_replaced_by(&self, file: &ExtensionInfo) -> bool {
        let own = &self.info;
        own.tier == Tier::Linked && !own.guard && (own.phase, &own.name) == (file.phase, &file.name)
    }
}
