//! Awaiting an async extension, and the body of an async point.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::{Frame, Later, Newest, Park, Rest, Run};
use crate::call::Call;
use crate::call::provided::{Carry, Shown};
use crate::chain::{Awaited, Entry, Wait};
use crate::data::{Effect, Span};

/// Awaits the step at which `run` has stopped. After a retry there may be none.
#[cold]
#[inline(never)]
pub fn wait<'w, R: 'w>(
    run: &'w mut Run<'_>,
    frame: &'w mut dyn Frame<R>,
    parked: &'w mut impl Park<R>,
) -> Waiting<'w, R> {
    let (pending, typed) = Pending::begin(run);
    let later = Later::Awaited { result: parked.result_mut(), rest: None };
    let rest = typed.map(|(hook, call)| later.filled_by(|slot| frame.call(hook, call, slot)));
    Waiting(ManuallyDrop::new(pending.map(|pending| Box::new((pending, rest)))))
}

/// It is one pointer, and none of its code is inlined, so that it adds little to each point's future and code.
pub struct Waiting<'w, R>(ManuallyDrop<Option<Box<Parts<'w, R>>>>);

/// `Pending` is first, so that the call's provided values are back when a cancelled extension's future is dropped.
type Parts<'w, R> = (Pending<'w>, Option<Rest<'w, R>>);

impl<R> Drop for Waiting<'_, R> {
    #[inline(never)]
    fn drop(&mut self) {
        *self.0 = None;
    }
}

impl<R> Future for Waiting<'_, R> {
    type Output = Newest<R>;

    #[inline(never)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Newest<R>> {
        let Some((pending, rest)) = self.get_mut().0.as_deref_mut() else { return Poll::Ready(Newest::NONE) };
        let mut output = None;
        let is_ready = pending.poll(cx, &mut |cx| {
            let Some(rest) = rest else { return true };
            let Poll::Ready(result) = rest.as_mut().poll(cx) else { return false };
            output = result;
            true
        });
        if is_ready { Poll::Ready(Newest(ManuallyDrop::new(output))) } else { Poll::Pending }
    }
}

/// The state that surrounds the wait for one extension.
struct Pending<'w> {
    key: &'static str,
    entry: &'w Entry,
    span: Span,
    /// The call's provided values, which an async extension may add to.
    shown: Shown,
    /// The future of an untyped extension.
    untyped: Option<Pin<Box<dyn Future<Output = ()> + Send + 'w>>>,
}

/// The hook of a typed extension, and the call to give it.
type Typed<'w> = (&'w dyn Any, &'w mut Call);

impl<'w> Pending<'w> {
    fn begin(run: &'w mut Run) -> (Option<Self>, Option<Typed<'w>>) {
        let Run { plan, call } = run;
        let Some((Wait { entry, awaited }, then)) = plan.segment(call.cursor.next).wait.as_deref() else {
            return (None, None);
        };
        call.cursor.next = *then;
        let key = call.key();
        let shown = Shown::new(call.provided_count());
        let mut pending = Self { key, entry, span: Span::of(key, &entry.info), shown, untyped: None };
        match awaited {
            Awaited::Hook(hook) => {
                // The future borrows the call, so nothing else could note a panic. Its verdict replaces this.
                call.cursor.presume(Effect::Panicked);
                (Some(pending), Some((&**hook, call)))
            }
            Awaited::Future(future_of) => {
                pending.untyped = Some(future_of(call));
                (Some(pending), None)
            }
        }
    }

    /// Returns whether the extension has finished. `poll_typed` does that for a typed one.
    fn poll(&mut self, cx: &mut Context<'_>, poll_typed: &mut dyn FnMut(&mut Context<'_>) -> bool) -> bool {
        let outer = self.shown.resume();
        let _in_span = self.span.enter();
        let mut is_ready = true;
        if let Some(untyped) = &mut self.untyped {
            is_ready = untyped.as_mut().poll(cx).is_ready();
        } else if !self.entry.survives(&mut || is_ready = poll_typed(cx)) {
            self.entry.report(self.key, &"it panicked");
        }
        if !is_ready {
            self.shown.suspend(outer);
        }
        is_ready
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.shown.cancel();
    }
}

/// Awaits a point's body with the values that its extensions provided.
#[inline(always)]
pub fn carry<'a, F>(run: &'a mut Option<Run<'_>>, body: Pin<&'a mut F>) -> Carry<'a, F> {
    Carry { body, shown: Run::awaiting(run) }
}
