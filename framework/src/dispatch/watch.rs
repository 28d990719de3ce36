//! Running a step that needs more than a plain call: it awaits, opens a span, records a trace, or catches the panic of
//! an `optional` extension.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Poll};

use super::run::Frame;
use crate::Call;
use crate::chain::{Action, Plan};
#[cfg(feature = "dynamic")]
use crate::dynamic::steps;
use crate::flow::Effect;
use crate::provided::Shown;
use crate::span::Span;

/// The state that surrounds one run of one extension.
pub(super) struct Watch {
    /// The step's index in the plan.
    pub(super) step: usize,
    is_optional: bool,
    panicked: bool,
    /// The call's provided values, which an async extension may add to.
    pub(super) shown: Shown,
    span: Span,
    #[cfg(feature = "dynamic")]
    json: steps::Json,
}

impl Watch {
    /// Runs the step at the cursor. If the step cannot finish yet, as when it is async, its `Watch` is returned.
    #[inline(never)]
    pub(super) fn run(plan: &Plan, call: &mut Call, frame: &mut dyn Frame) -> Option<Box<Self>> {
        let step = call.cursor.index();
        let entry = &*plan.steps[step].entry;
        call.cursor.pass(1);
        call.cursor.effect = Effect::Continued;
        let mut watch = Self {
            step,
            is_optional: entry.info.optional,
            panicked: false,
            shown: Shown::new(call.provided_count()),
            span: Span::of(call.site, entry),
            #[cfg(feature = "dynamic")]
            json: steps::Json::begin(plan, entry, call, frame),
        };
        match &entry.action {
            Action::Typed(typed) if typed.is_async => return Some(Box::new(watch)),
            Action::Typed(typed) => watch.guarded(&mut || frame.call(Some(&*typed.hook), call)),
            #[cfg(feature = "dynamic")]
            _ if watch.json.question.is_some() => return Some(Box::new(watch)),
            #[cfg(feature = "dynamic")]
            Action::Json(_) => {
                let mut answered = None;
                watch.guarded(&mut || answered = Some(steps::Question::answered(entry, call, frame)));
                watch.json.question = answered;
                // The extension's changes can be written only through a frame without views, which borrow the
                // arguments.
                if plan.steps[step].views != 0 {
                    call.cursor.needs_frame = true;
                    return Some(Box::new(watch));
                }
            }
            _ => unreachable!("a plan has only extensions"),
        }
        watch.finish(plan, call, frame);
        None
    }

    /// Polls an async step. `typed` polls a typed extension's future.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>, typed: &mut dyn FnMut(&mut Context<'_>) -> bool) -> Poll<()> {
        let outer = self.shown.resume();
        let mut is_ready = true;
        self.guarded(&mut || is_ready = typed(cx));
        #[cfg(feature = "dynamic")]
        let is_ready = is_ready && self.json.poll(cx).is_ready();
        if is_ready {
            return Poll::Ready(());
        }
        self.shown.suspend(outer);
        Poll::Pending
    }

    /// Abandons a step that has not run, so that `finish` has nothing to do.
    pub(super) fn abandon(&mut self) {
        #[cfg(feature = "dynamic")]
        std::mem::take(&mut self.json);
    }

    fn guarded(&mut self, extension: &mut dyn FnMut()) {
        self.span.in_scope(|| match self.is_optional {
            // By marking an extension optional, its author asserts that it is harmless to stop it half way.
            true => self.panicked = catch_unwind(AssertUnwindSafe(extension)).is_err(),
            false => extension(),
        });
    }

    #[cfg_attr(not(feature = "dynamic"), expect(unused_variables))]
    #[inline(never)]
    pub(super) fn finish(&mut self, plan: &Plan, call: &mut Call, frame: &mut dyn Frame) {
        let entry = &*plan.steps[self.step].entry;
        if self.panicked {
            call.cursor.effect = Effect::Panicked;
            entry.report(call.site, &"it panicked");
        }
        #[cfg(feature = "dynamic")]
        self.json.finish(plan, entry, call, frame);
    }
}
