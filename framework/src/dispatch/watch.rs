//! What surrounds a step that needs more than a call: its span, its trace, and the net under `optional`.

use std::fmt;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Poll};

use super::Effect;
use super::run::Frame;
use crate::Call;
use crate::chain::{Action, Entry, Plan, Site};
#[cfg(feature = "dynamic")]
use crate::dynamic::{Before, steps};
use crate::provided::Shown;

/// One run of one extension.
pub(super) struct Watch {
    /// Its index in the plan.
    pub(super) step: usize,
    is_optional: bool,
    panicked: bool,
    /// The call's provided values, which an async extension may add to.
    shown: Shown,
    #[cfg(feature = "tracing")]
    span: tracing::Span,
    #[cfg(feature = "dynamic")]
    trace: Option<Before>,
    #[cfg(feature = "dynamic")]
    question: Option<steps::Question>,
}

impl Watch {
    /// Runs the step at the cursor. If it is async it only begins, and is returned.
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
            #[cfg(feature = "tracing")]
            span: tracing::debug_span!(
                target: "hookpoint",
                "extension",
                point = call.key(),
                phase = %entry.info.phase,
                name = entry.info.name(),
                order = entry.info.order,
            ),
            #[cfg(feature = "dynamic")]
            trace: plan.is_traced().then(|| Before::new(entry, call, frame)),
            #[cfg(feature = "dynamic")]
            question: None,
        };
        match &entry.action {
            Action::Typed(typed) if typed.is_async => return Some(Box::new(watch)),
            Action::Typed(typed) => watch.guarded(&mut || frame.call(Some(&*typed.hook), call)),
            #[cfg(feature = "dynamic")]
            Action::Json(handler) if handler.is_async => {
                watch.question = Some(steps::Question::ask(entry, call, frame));
                return Some(Box::new(watch));
            }
            #[cfg(feature = "dynamic")]
            _ => watch.guarded(&mut || steps::run(entry, call, frame)),
        }
        watch.finish(plan, call, frame);
        None
    }

    /// Polls an async step. `typed` polls a typed extension's future.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>, typed: &mut dyn FnMut(&mut Context<'_>) -> bool) -> Poll<()> {
        let outer = self.shown.resume();
        let mut is_ready = true;
        #[cfg(feature = "dynamic")]
        if let Some(question) = &mut self.question {
            is_ready = question.poll(cx).is_ready();
        } else {
            self.guarded(&mut || is_ready = typed(cx));
        }
        #[cfg(not(feature = "dynamic"))]
        self.guarded(&mut || is_ready = typed(cx));
        if is_ready {
            return Poll::Ready(());
        }
        self.shown.suspend(outer);
        Poll::Pending
    }

    /// Leaves `finish` nothing to do, as the step has not run.
    pub(super) fn abandon(&mut self) {
        #[cfg(feature = "dynamic")]
        ((self.trace, self.question) = (None, None));
    }

    fn guarded(&mut self, extension: &mut dyn FnMut()) {
        #[cfg(feature = "tracing")]
        let _entered = self.span.enter();
        if self.is_optional {
            // Marking an extension optional is its author's word that half of its work does no harm.
            self.panicked = catch_unwind(AssertUnwindSafe(extension)).is_err();
        } else {
            extension();
        }
    }

    #[inline(never)]
    #[expect(clippy::boxed_local, reason = "it keeps the move out of the engine's stack frame")]
    pub(super) fn finish_waiting(self: Box<Self>, plan: &Plan, call: &mut Call, frame: &mut dyn Frame) {
        self.finish(plan, call, frame);
    }

    #[cfg_attr(not(feature = "dynamic"), expect(unused_variables))]
    fn finish(self, plan: &Plan, call: &mut Call, frame: &mut dyn Frame) {
        let entry = &*plan.steps[self.step].entry;
        if self.panicked {
            call.cursor.effect = Effect::Panicked;
            report(call.site, entry, &"it panicked");
        }
        #[cfg(feature = "dynamic")]
        if let Some(question) = self.question {
            question.conclude(entry, call, frame);
        }
        #[cfg(feature = "dynamic")]
        if let Some(before) = self.trace {
            before.finish(&plan.tracers, entry, call, frame);
        }
    }
}

/// Whether a subscriber may want our spans.
#[inline(always)]
pub(super) fn spans_enabled() -> bool {
    #[cfg(feature = "tracing")]
    {
        use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
        tracing::Level::DEBUG <= STATIC_MAX_LEVEL && tracing::Level::DEBUG <= LevelFilter::current()
    }
    #[cfg(not(feature = "tracing"))]
    false
}

/// Tells of an extension that was skipped, where the call has no error to carry the news.
pub(crate) fn report(site: &'static Site, entry: &Entry, cause: &dyn fmt::Display) {
    let info = &entry.info;
    let cause = cause.to_string().replace(char::is_control, " ");
    // Unlike `eprintln!`, this does not panic when standard error is closed.
    let _ = writeln!(
        std::io::stderr(),
        "hookpoint: skipped `{}` ({}:{}) at the {} of `{}`: {cause}",
        info.name,
        info.file,
        info.line,
        info.phase,
        site.key(),
    );
}
