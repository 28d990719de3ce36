//! One extension on one point.

use std::any::Any;
use std::sync::Arc;

use super::Site;
use crate::ExtensionInfo;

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
        matches!(self.action, Action::Typed { is_async: true, .. })
    }
}
