//! Steps: the pieces of work from which a plan is made.

use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;

use super::{Entry, Monitor};
use crate::call::Call;

/// A type-erased hook: the closure that calls an extension. It holds an `Option<Box<H>>`, where `H` is the
/// point's hook type, so that the hook that calls it can take it out.
pub(crate) type AnyHook = Box<dyn Any + Send + Sync>;

/// What a hook is given when it is made for a plan.
#[derive(Default)]
pub struct Wiring {
    /// The hook that this one calls in its turn. For a wrapper, it is the next wrapper inward.
    pub(crate) next: Option<AnyHook>,
    pub monitor: Monitor,
}

pub(crate) struct Step {
    pub(crate) work: Work,
    /// One bit for each view that must be in the frame.
    pub(crate) views: u32,
}

pub(crate) enum Work {
    /// Makes a hook that ends by calling the one that it is given.
    Chained(Box<dyn FnOnce(Option<AnyHook>) -> AnyHook>),
    /// A hook that calls no other.
    Last(AnyHook),
    Wait(Wait),
    /// The point copies the step's views, for wrappers and end extensions.
    CopyViews,
}

/// A step that only an async point can take.
pub(crate) struct Wait {
    pub(crate) entry: Arc<Entry>,
    pub(crate) awaited: Awaited,
}

pub(crate) enum Awaited {
    /// The future that a hook leaves in its slot.
    Hook(AnyHook),
    /// A future that needs no argument.
    Future(fn(&Call) -> Pin<Box<dyn Future<Output = ()> + Send + '_>>),
}
