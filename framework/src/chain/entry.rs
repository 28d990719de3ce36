//! One extension on one point.

use std::any::Any;
use std::sync::Arc;

use super::Site;
use crate::{ExtensionInfo, Tier};

pub(crate) type Attached = (&'static Site, Arc<Entry>);

pub(crate) struct Entry {
    pub(crate) info: ExtensionInfo,
    pub(crate) profile: Option<&'static str>,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Typed {
        /// A `Box` of the point's hook type for this phase.
        hook: Box<dyn Any + Send + Sync>,
        is_async: bool,
        /// One bit for each owned argument to clone before the body runs.
        keeps: u64,
        /// Whether it takes an argument as `&mut`.
        writes: bool,
    },
    #[cfg(feature = "dynamic")]
    Json(crate::dynamic::Handler),
    /// Not a step of the chain: it is told about the others.
    #[cfg(feature = "dynamic")]
    Trace(crate::dynamic::Tracer),
}

impl Entry {
    /// The hook of a typed entry.
    pub(crate) fn hook<H: ?Sized + 'static>(&self) -> Option<&H> {
        match &self.action {
            Action::Typed { hook, .. } => Some(&**hook.downcast_ref::<Box<H>>()?),
            #[cfg(feature = "dynamic")]
            _ => None,
        }
    }

    pub(crate) fn is_async(&self) -> bool {
        match &self.action {
            Action::Typed { is_async, .. } => *is_async,
            #[cfg(feature = "dynamic")]
            Action::Json(handler) => handler.is_async,
            #[cfg(feature = "dynamic")]
            Action::Trace(_) => false,
        }
    }

    /// Whether it is linked and no guard, and has the name and phase of `file`.
    pub(crate) fn is_replaced_by(&self, file: &ExtensionInfo) -> bool {
        let own = &self.info;
        own.tier == Tier::Linked && !own.guard && (own.phase, &own.name) == (file.phase, &file.name)
    }
}
