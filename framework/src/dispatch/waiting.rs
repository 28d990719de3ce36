//! The driver for async points, which awaits whenever the engine stops at an async step.
//!
//! A point's future must stay `Send` even if its result is not, so no value of type `R` may be in scope at an `.await`.
//! During the wait the current result is *parked*: whatever part of it is `Send` is moved into a `Park`.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll};

use super::run::{Run, Running};
use super::typed::{HAS_SHORTCUTS, Newest, Slot, Typed, ruled_out, take};
use super::watch::Watch;
use crate::Call;
use crate::around::Once;
use crate::chain::Plan;
use crate::expansion::PointRef;
use crate::provided::{Awaiting, Carry};

/// The future of a running async extension. Its output is the call's new result, if the extension gives one.
pub type Rest<'c, R> = Pin<Box<dyn Future<Output = Option<R>> + Send + 'c>>;

/// The extra state for a hook that is async or a wrapper. An async hook leaves its future here and does not return it,
/// since a return type could not name the lifetimes that `R` hides.
pub enum Later<'c, R: 'c> {
    Awaited {
        result: Option<&'c mut R>,
        rest: Option<Rest<'c, R>>,
    },
    /// For the wrapper at `index` in the plan.
    Wrapping {
        plan: &'c Plan,
        index: usize,
        body: &'c mut dyn Once<R>,
    },
    WrappingAsync {
        plan: &'c Plan,
        index: usize,
        handoff: &'c Mutex<Option<R>>,
        rest: Option<Rest<'c, R>>,
    },
}

impl<'c, 's, R> Slot<'c, 's, R> {
    pub fn later(self) -> &'s mut Later<'c, R> {
        take(self.later)
    }
}

impl<'c, R> Later<'c, R> {
    pub fn result(&mut self) -> &'c mut R {
        if let Self::Awaited { result, .. } = self { take(result.take()) } else { ruled_out() }
    }

    pub fn set(&mut self, rest: impl Future<Output = Option<R>> + Send + 'c) {
        *self = Self::Awaited { result: None, rest: Some(Box::pin(rest)) };
    }

    /// Calls an async hook for its future.
    #[inline(always)]
    pub(crate) fn filled_by<A, H>(self, hook: &H, arguments: &'c mut A, call: &'c mut Call) -> Option<Rest<'c, R>>
    where
        H: ?Sized + for<'h> Fn(&'h mut A, &'h mut Call, Slot<'h, '_, R>),
    {
        // A hook stores its future as its last action, so there is nothing to drop if it panics.
        let mut later = ManuallyDrop::new(self);
        let mut unused = ManuallyDrop::new(None);
        hook(arguments, call, Slot { result: &mut unused, later: Some(&mut later) });
        if let Self::Awaited { rest, .. } | Self::WrappingAsync { rest, .. } = &mut *later { rest.take() } else { None }
    }
}

/// Storage for the current result while an async extension is awaited.
pub trait Park<R> {
    /// Whether every result can be stored.
    const PARKS_ALL: bool = false;

    /// Moves the result into storage. Returns `false` if there is a result that cannot be stored.
    fn park(&mut self, result: &mut Option<R>) -> bool {
        result.is_none()
    }

    /// Moves the stored result back, unless there is a newer one.
    fn unpark(&mut self, _: &mut Option<R>) {}

    fn result_mut(&mut self) -> Option<&mut R> {
        None
    }

    /// Where the body can leave its result for a wrapper.
    fn handoff(&self) -> Option<&Mutex<Option<R>>> {
        None
    }
}

pub struct ParksAll<R>(pub(crate) Place<R>);
pub struct ParksSuccess<T, E>(pub(crate) Place<T>, pub(crate) PhantomData<fn() -> E>);
pub struct ParksNothing;

/// The mutex makes the storage `Sync`. It is locked only to hand the body's result to a wrapper.
#[cfg(feature = "async-around")]
type Place<T> = Mutex<Option<T>>;
#[cfg(not(feature = "async-around"))]
type Place<T> = Option<T>;

#[inline]
fn place<T>(parked: &mut Place<T>) -> &mut Option<T> {
    #[cfg(feature = "async-around")]
    let parked = parked.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
    parked
}

impl<R> Park<R> for ParksAll<R> {
    const PARKS_ALL: bool = true;

    fn park(&mut self, result: &mut Option<R>) -> bool {
        *place(&mut self.0) = result.take();
        true
    }

    fn unpark(&mut self, result: &mut Option<R>) {
        if let (parked, None) = (place(&mut self.0).take(), &result) {
            *result = parked;
        }
    }

    #[inline]
    fn result_mut(&mut self) -> Option<&mut R> {
        place(&mut self.0).as_mut()
    }

    #[cfg(feature = "async-around")]
    fn handoff(&self) -> Option<&Mutex<Option<R>>> {
        Some(&self.0)
    }
}

impl<T, E> Park<Result<T, E>> for ParksSuccess<T, E> {
    fn park(&mut self, result: &mut Option<Result<T, E>>) -> bool {
        *place(&mut self.0) = result.take_if(|result| result.is_ok()).and_then(Result::ok);
        result.is_none()
    }

    fn unpark(&mut self, result: &mut Option<Result<T, E>>) {
        if let (Some(parked), None) = (place(&mut self.0).take(), &result) {
            *result = Some(Ok(parked));
        }
    }
}

impl<R> Park<R> for ParksNothing {}

impl<H: ?Sized> PointRef<H> {
    /// Begins an async call, or returns `None` if the point is idle.
    #[inline]
    pub fn begin(self) -> Option<Run> {
        let site = &self.dispatcher().site;
        if site.is_idle() { None } else { Some(Run::new(site, Run::state_of(site))) }
    }

    /// Like [`run`](Self::run), but it also stops at a step to [`wait`](Self::wait) for.
    #[inline]
    pub fn advance<A, R>(
        self,
        running: &mut Running<'_>,
        arguments: &mut A,
        newest: Newest<R>,
        parked: &mut impl Park<R>,
    ) -> Option<R>
    where
        H: for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>),
    {
        let Some(run) = &mut running.run else { return ManuallyDrop::into_inner(newest.0) };
        let mut result = ManuallyDrop::into_inner(newest.0);
        if !(HAS_SHORTCUTS && run.state.is_direct() && Typed(self.dispatcher(), arguments, &mut result).run_one(run)) {
            parked.unpark(&mut result);
            Typed::run(self.dispatcher(), arguments, &mut result, run);
            if run.is_waiting() && !parked.park(&mut result) {
                // Only a returned error can fail to park. Ending the start phase early then bypasses no guard, since
                // the call fails anyway.
                run.give_up();
                Typed::run(self.dispatcher(), arguments, &mut result, run);
            }
        }
        result
    }

    #[cold]
    #[inline(never)]
    pub fn wait<'w, A, R: 'w>(
        self,
        running: &'w mut Running<'_>,
        arguments: &'w mut A,
        parked: &'w mut impl Park<R>,
    ) -> Wait<'w, R>
    where
        H: for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>),
    {
        let Some((watch, hook, call)) = running.waiting() else { return Wait { watch: None, rest: None } };
        let Some(hook) = hook else { return Wait { watch: Some(watch), rest: None } };
        let hook = (self.dispatcher().downcast)(hook);
        Wait {
            watch: Some(watch),
            rest: Later::Awaited { result: parked.result_mut(), rest: None }.filled_by(hook, arguments, call),
        }
    }
}

pub struct Wait<'c, R> {
    /// `None` before a retry, when there is nothing to wait for.
    watch: Option<&'c mut Watch>,
    /// `None` for a JSON extension, whose future is stored in the `Watch`.
    rest: Option<Rest<'c, R>>,
}

impl<R> Future for Wait<'_, R> {
    type Output = Newest<R>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Newest<R>> {
        let Self { watch: Some(watch), rest } = self.get_mut() else { return Poll::Ready(Newest::NONE) };
        let mut output = None;
        let poll = watch.poll(cx, &mut |cx| {
            let Some(rest) = rest else { return true };
            let Poll::Ready(result) = rest.as_mut().poll(cx) else { return false };
            output = result;
            true
        });
        if poll.is_ready() { Poll::Ready(Newest(ManuallyDrop::new(output))) } else { Poll::Pending }
    }
}

impl<R> Drop for Wait<'_, R> {
    fn drop(&mut self) {
        if let Some(watch) = &mut self.watch {
            watch.shown.cancel();
        }
    }
}

impl Running<'_> {
    /// Awaits a point's body with the values that its extensions provided.
    #[inline(always)]
    pub fn carry<'a, F>(&'a mut self, body: Pin<&'a mut F>) -> Carry<'a, F> {
        Carry { body, shown: Awaiting(self.shown()) }
    }
}
