//! What an async point adds: it waits whenever the engine stops at an async step.
//!
//! A point's future must stay `Send` even if its result is not, so no value of type `R` may be in
//! scope at an `.await`. The result so far is parked meanwhile, as far as it is `Send`.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::Run;
use super::typed::downcast;
use super::watch::Watch;
use crate::expansion::{PointRef, Probe};
use crate::provided::Shown;
use crate::{Call, Phase};

/// An async extension at work. It gives the call's new result, if it has one.
type Rest<'c, R> = Pin<Box<dyn Future<Output = Option<R>> + Send + 'c>>;

/// Where an async hook leaves its future. A return type could not name the lifetimes that `R` hides.
pub struct Later<'c, R: 'c> {
    result: Option<&'c mut R>,
    rest: Option<Rest<'c, R>>,
}

impl<'c, R> Later<'c, R> {
    pub fn returns(&self) -> Probe<R> {
        Probe::NEW
    }

    pub fn result(&mut self) -> &'c mut R {
        self.result.take().expect("an async end extension compiles only where the result is `Send`")
    }

    pub fn set(&mut self, rest: impl Future<Output = Option<R>> + Send + 'c) {
        self.rest = Some(Box::pin(rest));
    }
}

pub trait Park<R> {
    /// Gives back a result that cannot be parked.
    fn park(&mut self, result: Option<R>) -> Option<R>;

    fn unpark(&mut self) -> Option<R> {
        None
    }

    fn lend(&mut self) -> Option<&mut R> {
        None
    }
}

pub struct ParksAll<R>(pub(crate) Option<R>);
pub struct ParksSuccess<T, E>(pub(crate) Option<T>, pub(crate) PhantomData<fn() -> E>);
pub struct ParksNothing;

impl<R> Park<R> for ParksAll<R> {
    #[inline]
    fn park(&mut self, result: Option<R>) -> Option<R> {
        std::mem::replace(&mut self.0, result)
    }

    #[inline]
    fn unpark(&mut self) -> Option<R> {
        self.0.take()
    }

    #[inline]
    fn lend(&mut self) -> Option<&mut R> {
        self.0.as_mut()
    }
}

impl<T, E> Park<Result<T, E>> for ParksSuccess<T, E> {
    fn park(&mut self, result: Option<Result<T, E>>) -> Option<Result<T, E>> {
        let Some(Ok(value)) = result else { return result };
        self.0 = Some(value);
        None
    }

    fn unpark(&mut self) -> Option<Result<T, E>> {
        Some(Ok(self.0.take()?))
    }
}

impl<R> Park<R> for ParksNothing {
    fn park(&mut self, result: Option<R>) -> Option<R> {
        result
    }
}

impl<H: ?Sized, L: ?Sized> PointRef<H, L> {
    /// Breaks with what [`run`](super::Dispatcher::run) gives, unless there is a step to [`wait`](Self::wait) for.
    #[inline]
    pub fn advance<A, R>(
        self,
        run: &mut Run,
        phase: Phase,
        arguments: &mut A,
        newest: ManuallyDrop<Option<R>>,
        parked: &mut impl Park<R>,
    ) -> ControlFlow<Option<R>>
    where
        H: Fn(&mut A, &mut Option<R>, &mut Call),
    {
        let mut result = parked.unpark();
        if let Some(newest) = ManuallyDrop::into_inner(newest) {
            result = Some(newest);
        }
        loop {
            result = self.dispatcher.run(run, phase, arguments, result);
            if !run.is_waiting() {
                return ControlFlow::Break(result);
            }
            let Some(unparked) = parked.park(result) else { return ControlFlow::Continue(()) };
            // Only a returned error can fail to park, and it bypasses no guard by ending the phase.
            run.give_up();
            result = Some(unparked);
        }
    }

    pub fn wait<'c, A, R: 'c>(self, run: &'c mut Run, arguments: &'c mut A, parked: &'c mut impl Park<R>) -> Wait<'c, R>
    where
        L: for<'h> Fn(&'h mut A, &'h mut Call, &mut Later<'h, R>),
    {
        let (watch, hook, call) = run.waiting();
        let mut later = Later { result: parked.lend(), rest: None };
        if let Some(hook) = hook {
            downcast::<L>(hook)(arguments, call, &mut later);
        }
        Wait { watch, rest: later.rest }
    }
}

pub struct Wait<'c, R> {
    watch: &'c mut Watch,
    /// `None` for an extension that sees JSON, whose future the watch has.
    rest: Option<Rest<'c, R>>,
}

impl<R> Future for Wait<'_, R> {
    type Output = ManuallyDrop<Option<R>>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let (Self { watch, rest }, mut output) = (self.get_mut(), None);
        let poll = watch.poll(cx, &mut |cx| {
            let Some(rest) = rest else { return true };
            let Poll::Ready(result) = rest.as_mut().poll(cx) else { return false };
            output = result;
            true
        });
        if poll.is_ready() { Poll::Ready(ManuallyDrop::new(output)) } else { Poll::Pending }
    }
}

/// Awaits a point's body with the values that its extensions provided.
#[inline]
pub fn carry<'a, F>(run: &'a mut Option<Run>, body: Pin<&'a mut F>) -> Carry<'a, F> {
    Carry { body, shown: if let Some(run) = run { run.call.shown() } else { None } }
}

pub struct Carry<'a, F> {
    body: Pin<&'a mut F>,
    shown: Option<&'a mut Shown>,
}

impl<F: Future> Future for Carry<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let Self { body, shown } = self.get_mut();
        let outer = if let Some(shown) = shown { shown.resume() } else { 0 };
        let poll = body.as_mut().poll(cx);
        if let (Some(shown), Poll::Pending) = (shown, &poll) {
            shown.suspend(outer);
        }
        poll
    }
}
