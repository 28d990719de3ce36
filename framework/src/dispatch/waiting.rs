//! What an async point adds: it waits whenever the engine stops at an async step.
//!
//! A point's future must stay `Send` even if its result is not, so no value of type `R` may be in
//! scope at an `.await`. The result so far is parked meanwhile, as far as it is `Send`.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::run::{Run, Running};
use super::typed::{Newest, Slot, Typed, downcast};
use super::watch::Watch;
use crate::Call;
use crate::expansion::PointRef;
use crate::provided::Carry;

/// An async extension at work. It gives the call's new result, if it has one.
type Rest<'c, R> = Pin<Box<dyn Future<Output = Option<R>> + Send + 'c>>;

/// Where an async hook leaves its future. A return type could not name the lifetimes that `R` hides.
pub struct Later<'c, R: 'c> {
    result: Option<&'c mut R>,
    rest: Option<Rest<'c, R>>,
}

impl<'c, 's, R> Slot<'c, 's, R> {
    pub fn later(self) -> &'s mut Later<'c, R> {
        self.later.expect("an async hook is awaited")
    }
}

impl<'c, R> Later<'c, R> {
    pub fn result(&mut self) -> &'c mut R {
        self.result.take().expect("an async end extension compiles only where the result is `Send`")
    }

    pub fn set(&mut self, rest: impl Future<Output = Option<R>> + Send + 'c) {
        self.rest = Some(Box::pin(rest));
    }
}

pub trait Park<R> {
    /// Takes the result, and tells whether there is none left.
    fn park(&mut self, result: &mut Option<R>) -> bool {
        result.is_none()
    }

    /// Gives it back, unless there is a newer one.
    fn unpark(&mut self, _: &mut Option<R>) {}

    fn lend(&mut self) -> Option<&mut R> {
        None
    }
}

pub struct ParksAll<R>(pub(crate) Option<R>);
pub struct ParksSuccess<T, E>(pub(crate) Option<T>, pub(crate) PhantomData<fn() -> E>);
pub struct ParksNothing;

impl<R> Park<R> for ParksAll<R> {
    fn park(&mut self, result: &mut Option<R>) -> bool {
        self.0 = result.take();
        true
    }

    fn unpark(&mut self, result: &mut Option<R>) {
        if let (parked, None) = (self.0.take(), &result) {
            *result = parked;
        }
    }

    #[inline]
    fn lend(&mut self) -> Option<&mut R> {
        self.0.as_mut()
    }
}

impl<T, E> Park<Result<T, E>> for ParksSuccess<T, E> {
    fn park(&mut self, result: &mut Option<Result<T, E>>) -> bool {
        self.0 = result.take_if(|result| result.is_ok()).and_then(Result::ok);
        result.is_none()
    }

    fn unpark(&mut self, result: &mut Option<Result<T, E>>) {
        if let (Some(parked), None) = (self.0.take(), &result) {
            *result = Some(Ok(parked));
        }
    }
}

impl<R> Park<R> for ParksNothing {}

impl<H: ?Sized> PointRef<H> {
    /// `None` if the point is idle.
    #[inline]
    pub fn begin(self) -> Option<Run> {
        let site = &self.dispatcher.site;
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
        if !(run.state.is_direct() && Typed(self.dispatcher, arguments, &mut result).run_one(run)) {
            parked.unpark(&mut result);
            Typed::run(self.dispatcher, arguments, &mut result, run);
            if run.is_waiting() && !parked.park(&mut result) {
                // Only a returned error can fail to park, and it bypasses no guard by ending the phase.
                run.give_up();
                Typed::run(self.dispatcher, arguments, &mut result, run);
            }
        }
        result
    }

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
        let mut later = Later { result: parked.lend(), rest: None };
        if let Some(hook) = hook {
            downcast::<H>(hook)(arguments, call, Slot { result: &mut None, later: Some(&mut later) });
        }
        Wait { watch: Some(watch), rest: later.rest }
    }
}

pub struct Wait<'c, R> {
    /// `None` before a retry, when there is nothing to wait for.
    watch: Option<&'c mut Watch>,
    /// `None` for an extension that sees JSON, whose future the watch has.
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

impl Running<'_> {
    /// Awaits a point's body with the values that its extensions provided.
    #[inline(always)]
    pub fn carry<'a, F>(&'a mut self, body: Pin<&'a mut F>) -> Carry<'a, F> {
        Carry { body, shown: if let Some(run) = &mut self.run { run.call.shown() } else { None } }
    }
}
