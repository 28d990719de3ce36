//! The part of a call that knows the point's types, and so is compiled for each point.

use std::any::Any;
use std::marker::PhantomData;

use super::{Beginning, Begun, Run, Slot};
use crate::call::Call;
use crate::chain::Site;
use crate::data::{Meta, ruled_out};

/// The type of a point's hidden constant. `H` is the type of the point's hooks.
pub struct PointRef<H: ?Sized + 'static> {
    /// A function, because in our oldest supported Rust a constant cannot refer to a static that changes.
    pub site: fn() -> &'static Site,
    /// Also held here because a constant cannot read it out of the static.
    pub meta: Option<&'static Meta>,
    pub hook_type: HookType<H>,
}

type HookType<H> = PhantomData<fn(&H)>;

/// A call's arguments, with their types erased.
pub trait Frame<R> {
    /// Calls one of the point's hooks on the arguments.
    fn call<'c>(&'c mut self, hook: &dyn Any, call: &'c mut Call, slot: Slot<'c, '_, R>);
}

/// The references to a call's arguments, and the type of the hooks that take them.
pub struct Framed<H: ?Sized, A>(pub HookType<H>, pub A);

impl<H, A, R> Frame<R> for Framed<H, A>
where
    H: ?Sized + 'static + for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>),
{
    #[inline]
    fn call<'c>(&'c mut self, hook: &dyn Any, call: &'c mut Call, slot: Slot<'c, '_, R>) {
        let Some(Some(hook)) = hook.downcast_ref::<Option<Box<H>>>() else { ruled_out() };
        (**hook)(&mut self.1, call, slot);
    }
}

/// Calls a sync point's `function`, with a run unless the point is idle.
///
/// An optimised build inlines `function` twice. The copy for an idle point reduces to the bare body.
#[inline(always)]
pub fn enter<R>(point: impl Beginning, function: impl FnOnce(Option<Run<'_>>) -> R) -> R {
    #[cold]
    #[inline(never)]
    fn extended<R>(function: impl FnOnce(Option<Run<'_>>) -> R, point: impl Beginning) -> R {
        function(Some(point.begin(&mut Begun::none())))
    }

    if point.is_idle() {
        // It owns nothing. Forgetting it means that no destructor has to run after the body.
        std::mem::forget(point);
        return function(None);
    }
    extended(function, point)
}
