//! Wrappers of a sync point.

use std::any::Any;
use std::fmt;
use std::mem::ManuallyDrop;

use crate::arguments::Veil;
use crate::call::Call;
use crate::chain::{Monitor, Plan};
use crate::data::{Probe, ruled_out, take};
use crate::dispatch::{Frame, Later, Once, Run, Slot};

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

/// Runs `body` inside the call's wrappers. The probe gives the closure the function's return type.
#[inline(always)]
pub fn around<R>(run: &mut Option<Run<'_>>, frame: &mut dyn Frame<R>, _: Probe<R>, body: impl FnOnce() -> R) -> R {
    match run {
        Some(Run { plan: Plan { wrapper: Some(hook), .. }, call }) => wrap(&**hook, call, frame, &mut Some(body)),
        _ => body(),
    }
}

/// Like `around`, for a hidden result, which the wrappers see as an `S`.
#[inline(always)]
pub fn around_hidden<S: Veil<R>, R>(
    run: &mut Option<Run<'_>>,
    frame: &mut dyn Frame<S>,
    _: Probe<R>,
    body: impl FnOnce() -> R,
) -> R {
    let Some(Run { plan: Plan { wrapper: Some(hook), .. }, call }) = run else { return body() };
    let mut hidden = None;
    let seen = wrap(&**hook, call, frame, &mut Some(|| S::veil(body(), &mut hidden)));
    seen.unveil(hidden)
}

#[inline(never)]
fn wrap<R>(hook: &dyn Any, call: &mut Call, frame: &mut dyn Frame<R>, body: &mut dyn Once<R>) -> R {
    result_of(body, |slot| frame.call(hook, call, slot))
}

/// Calls a wrapper's hook, through `call`, for its result.
#[inline(always)]
fn result_of<'c, R>(body: &'c mut dyn Once<R>, call: impl FnOnce(Slot<'c, '_, R>)) -> R {
    let mut result = None;
    // This variant owns nothing, so no destructor need be compiled.
    let mut later = ManuallyDrop::new(Later::Wrapping { body });
    call(Slot { result: &mut result, later: Some(&mut later) });
    take(result)
}

/// Calls `wrapper` with its `next`. A wrapper's hook calls this once it has copied its arguments.
#[inline(always)]
pub fn nest<H, A, R>(
    (inner, monitor): (&Option<Box<H>>, &Monitor),
    frame: &mut A,
    call: &mut Call,
    slot: Slot<'_, '_, R>,
    wrapper: impl FnOnce(Next<'_, R>) -> R,
) where
    H: ?Sized + for<'h> Fn(&'h mut A, &'h mut Call, Slot<'h, '_, R>),
{
    let Some(Later::Wrapping { body }) = slot.later else { ruled_out() };
    let mut observer = monitor.observer(call);
    let result;
    let has_used_next = {
        let _in_span = observer.as_mut().map(|observer| observer.begin().enter());
        let mut rest = Some(|| match inner {
            Some(inner) => result_of(*body, |slot| inner(frame, call, slot)),
            None => body.run(),
        });
        result = wrapper(Next(&mut rest));
        rest.is_none()
    };
    if let Some(observer) = observer {
        observer.finish(has_used_next);
    }
    *slot.result = Some(result);
}
