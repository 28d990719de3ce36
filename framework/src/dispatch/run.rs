//! Taking one call through its plan. Points that have the same result type share this code.

use std::mem::{self, ManuallyDrop};

use super::{Frame, Newest, Park, ParksNothing, Slot};
use crate::arguments::Veil;
use crate::call::provided::Awaiting;
use crate::call::{Call, Position};
use crate::chain::Plan;

/// Runs the extensions that are due, and gives the call's result once it is final.
///
/// It returns `None` if the body is due, if the call is retried, or if the point must `wait`. If the
/// point must [build a new frame](Run::needs_frame), it returns the result so far.
#[inline(always)]
pub fn run<R>(run: &mut Run<'_>, frame: &mut dyn Frame<R>, newest: Newest<R>, parked: &mut impl Park<R>) -> Option<R> {
    let mut result = ManuallyDrop::into_inner(newest.0);
    let framed = run.call.cursor.next;
    call_due_hook(frame, run.plan, run.call, &mut result);
    // One hook is usually the whole phase.
    if !run.call.cursor.is_at_rest(result.is_some()) {
        go_on(frame, run.plan, run.call, &mut result, parked, framed);
    }
    result
}

#[inline(never)]
fn call_due_hook<R>(frame: &mut dyn Frame<R>, plan: &Plan, call: &mut Call, result: &mut Option<R>) {
    let segment = plan.segment(call.cursor.next);
    call.cursor.next = segment.then;
    if let Some(hook) = &segment.hook {
        frame.call(&**hook, call, Slot::of(result));
    }
}

/// Calls further hooks, until the point has something to do. It has built its frame for the segment at `framed`.
#[cold]
#[inline(never)]
fn go_on<R, P: Park<R>>(
    frame: &mut dyn Frame<R>,
    plan: &Plan,
    call: &mut Call,
    result: &mut Option<R>,
    parked: &mut P,
    framed: Position,
) {
    while !call.cursor.is_at_rest(result.is_some()) {
        let cursor = &mut call.cursor;
        let is_retry = cursor.next == Position::RETRY;
        cursor.turn(plan.always_rejudges);
        if is_retry {
            *result = None;
        }
        if plan.segment(cursor.next).wait.is_some() && !P::can_park(result) {
            // Only a returned error cannot be kept during a wait. Ending the start phase early then bypasses no guard,
            // since the call fails anyway.
            cursor.refuse();
        }
        let due = plan.segment(cursor.next);
        cursor.needs_frame = due.copies_views || due.views != plan.segment(framed).views;
        if is_retry || cursor.needs_frame {
            return;
        }
        if due.wait.is_some() {
            return parked.park(result.take());
        }
        call_due_hook(frame, plan, call, result);
    }
}

/// Runs the end extensions on a hidden result, and returns `None` if the call is to be retried. It never has to wait,
/// since a point with a hidden result cannot have async end extensions.
#[inline]
pub fn end_hidden<S: Veil<R>, R>(call: &mut Run<'_>, frame: &mut dyn Frame<S>, result: R) -> Option<R> {
    let mut hidden = None;
    let seen = run(call, frame, Newest::of(S::veil(result, &mut hidden)), &mut ParksNothing)?;
    Some(seen.unveil(hidden))
}

/// A call on its way through its plan. A point holds an `Option` of this, which is `None` if the point is idle.
pub struct Run<'r> {
    pub(crate) plan: &'r Plan,
    pub(crate) call: &'r mut Call,
}

impl Run<'_> {
    /// Moves past the body if it is due, and returns whether it was.
    #[inline]
    pub fn begin_body(&mut self) -> bool {
        self.call.cursor.begin_body()
    }

    #[inline]
    pub fn needs_frame(&mut self) -> bool {
        mem::take(&mut self.call.cursor.needs_frame)
    }

    /// Whether the next frame must contain any of the views whose bits are set in `views`.
    #[inline]
    pub fn shows(&self, views: u32) -> bool {
        self.plan.segment(self.call.cursor.next).views & views != 0
    }

    /// Moves past the copying of views if that is due, and returns whether it was.
    #[inline]
    pub fn begin_copying(&mut self) -> bool {
        let due = self.plan.segment(self.call.cursor.next);
        if due.copies_views {
            self.call.cursor.next = due.then;
        }
        due.copies_views
    }

    /// Whether any extension asks for the argument at `index`.
    #[inline(always)]
    pub(crate) fn asks(run: &Option<Self>, index: u32) -> bool {
        matches!(run, Some(run) if run.plan.asked >> index & 1 == 1)
    }

    /// Whether a wrapper, an end extension or a retry needs a clone of the owned argument at `index`.
    #[inline(always)]
    pub(crate) fn keeps(run: &Option<Self>, index: u32) -> bool {
        matches!(run, Some(run) if run.plan.keeps >> index & 1 == 1)
    }

    #[inline(always)]
    pub(crate) fn awaiting(run: &mut Option<Self>) -> Awaiting<'_> {
        Awaiting(if let Some(run) = run { run.call.shown() } else { None })
    }
}
