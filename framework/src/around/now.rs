//! Wrappers of a sync point.

use std::fmt;
use std::mem::ManuallyDrop;

use super::observer::Observer;
use crate::Call;
use crate::arguments::Veil;
use crate::chain::Plan;
use crate::dispatch::{HAS_SHORTCUTS, Later, Mode, Run, Running, Slot, cold_path, downcast, ruled_out, take};
use crate::expansion::{PointRef, Probe};

/// The rest of a sync call, as passed to a wrapper: the inner wrappers and the body.
///
/// If a wrapper does not [`run`](Self::run) it, the wrapper's result takes the place of the body's.
///
/// ```
/// use hookpoint::{Next, extensible, extension};
/// use std::panic::{AssertUnwindSafe, catch_unwind};
///
/// #[extensible]
/// fn parse(text: &str) -> Result<u32, String> {
///     Ok(text.parse().unwrap())
/// }
///
/// #[extension(around = parse)]
/// fn no_panics(next: Next<'_, Result<u32, String>>, text: &str) -> Result<u32, String> {
///     catch_unwind(AssertUnwindSafe(|| next.run())).unwrap_or_else(|_| Err(format!("{text}?")))
/// }
///
/// assert_eq!((parse("7"), parse("x")), (Ok(7), Err("x?".into())));
/// ```
#[must_use = "the body runs only when `run` is called"]
pub struct Next<'a, R>(&'a mut dyn Once<R>);

impl<R> Next<'_, R> {
    /// Runs the rest of the call on the current stack, and returns its result.
    #[inline]
    pub fn run(self) -> R {
        self.0.run()
    }
}

impl<R> fmt::Debug for Next<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

/// A `FnOnce` that can be called through a reference.
pub trait Once<R> {
    fn run(&mut self) -> R;
}

impl<R, F: FnOnce() -> R> Once<R> for Option<F> {
    fn run(&mut self) -> R {
        take(self.take())()
    }
}

impl<H: ?Sized> PointRef<H> {
    /// Runs `body` inside the call's wrappers. The probe gives the closure the function's return type.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn around<A, R>(self, running: &mut Running<'_>, arguments: A, _: Probe<R>, body: impl FnOnce() -> R) -> R
    where
        H: for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>),
    {
        let (mode, Some(run)) = (running.mode, running.wrapped()) else { return body() };
        self.wrap(mode, run, &mut { arguments }, &mut Some(body))
    }

    /// Like `around`, for a hidden result, which the wrappers see as an `S`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn around_hidden<A, S: Veil<R>, R>(
        self,
        running: &mut Running<'_>,
        arguments: A,
        _: Probe<R>,
        body: impl FnOnce() -> R,
    ) -> R
    where
        H: for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, S>),
    {
        let (mode, Some(run)) = (running.mode, running.wrapped()) else { return body() };
        let mut hidden = None;
        let seen = self.wrap(mode, run, &mut { arguments }, &mut Some(|| S::veil(body(), &mut hidden)));
        seen.unveil(hidden)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn wrap<A, R>(self, mode: Mode, run: &mut Run, arguments: &mut A, body: &mut dyn Once<R>) -> R
    where
        H: for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>),
    {
        let (hook, plan, call) = if HAS_SHORTCUTS && mode == Mode::OnlyWrapped {
            let (hook, plan) = self.dispatcher().linked_wrapper();
            run.call.cursor.start_body(1);
            (hook, plan, &mut *run.call)
        } else {
            cold_path();
            let (hook, plan, call) = run.outermost();
            ((self.dispatcher().downcast)(hook), plan, call)
        };
        call_wrapper(hook, arguments, call, plan, 0, body)
    }

    /// Calls `wrapper` with its `next`. A wrapper's hook calls this once it has copied its arguments.
    #[inline(always)]
    pub fn nest<'c, A, R>(
        &self,
        arguments: &mut A,
        call: &mut Call,
        slot: Slot<'c, '_, R>,
        wrapper: impl FnOnce(Next<'_, R>) -> R,
    ) where
        H: for<'h> Fn(&'h mut A, &'h mut Call, Slot<'h, '_, R>),
    {
        let Some(&mut Later::Wrapping { plan, index, ref mut body }) = slot.later else { ruled_out() };
        let observer = Observer::of(plan, index, call);
        *slot.result = Some(match observer {
            None if index + 1 == plan.wrappers.len() => wrapper(Next(*body)),
            _ => nest_apart::<H, A, R>(arguments, call, (plan, index, observer), *body, wrapper),
        });
    }
}

/// Runs a wrapper that has other wrappers inside it, or that has a span or a trace.
#[inline(never)]
fn nest_apart<H, A, R>(
    arguments: &mut A,
    call: &mut Call,
    (plan, index, observer): (&Plan, usize, Option<Observer<'_>>),
    body: &mut dyn Once<R>,
    wrapper: impl FnOnce(Next<'_, R>) -> R,
) -> R
where
    H: ?Sized + 'static + for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>),
{
    let mut rest = Some(|| match plan.wrapper(index + 1) {
        Some(inner) => call_wrapper(downcast::<H>(inner), arguments, call, plan, index + 1, body),
        None => body.run(),
    });
    let Some(observed) = observer.map(Observer::begin) else { return wrapper(Next(&mut rest)) };
    let result = observed.span.in_scope(|| wrapper(Next(&mut rest)));
    observed.finish(rest.is_none());
    result
}

#[inline(always)]
fn call_wrapper<H, A, R>(
    hook: &H,
    arguments: &mut A,
    call: &mut Call,
    plan: &Plan,
    index: usize,
    body: &mut dyn Once<R>,
) -> R
where
    H: ?Sized + for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>),
{
    // This variant owns nothing, so no destructor need be compiled.
    let (mut result, mut later) = (None, ManuallyDrop::new(Later::Wrapping { plan, index, body }));
    hook(arguments, call, Slot { result: &mut result, later: Some(&mut later) });
    take(result)
}
