//! The engine: one call's way through any plan, for points of every type.

use std::any::Any;
use std::mem::ManuallyDrop;

use super::watch::{Watch, spans_enabled};
use crate::chain::{PlanRef, Site};
use crate::{Call, Phase};

/// A call's arguments and result, with their types forgotten.
pub(crate) trait Frame {
    /// Calls a hook of the point's type on them. `None` stands for the point's JSON lens.
    fn call(&mut self, hook: Option<&dyn Any>, call: &mut Call);
}

/// One call of a point that has extensions.
///
/// It is dropped by hand, so that a call with nothing to drop pays for two inlined checks.
pub struct Run {
    pub(super) call: Call,
    /// `None` if the call takes the point's [`Shortcut`](super::Shortcut).
    planned: ManuallyDrop<Option<Planned>>,
    /// One bit for each owned argument to clone before the body runs.
    keeps: u32,
}

struct Planned {
    /// The async step that the call waits for.
    waiting: Option<Box<Watch>>,
    plan: PlanRef,
}

impl Run {
    /// `None` if the point is idle.
    #[inline]
    pub fn begin(site: &'static Site) -> Option<Self> {
        if site.is_idle() { None } else { Some(Self::new(site)) }
    }

    #[inline]
    pub(super) fn new(site: &'static Site) -> Self {
        let mut run = Self { call: Call::new(site), planned: ManuallyDrop::new(None), keeps: 0 };
        match site.shortcut_keeps() {
            Some(keeps) if !spans_enabled() => run.keeps = keeps,
            _ => run.plan(),
        }
        run
    }

    #[inline(never)]
    fn plan(&mut self) {
        let plan = self.call.site.plan();
        self.keeps = plan.keeps as u32;
        self.planned = ManuallyDrop::new(Some(Planned { waiting: None, plan }));
    }

    #[inline]
    pub(super) fn takes_shortcut(&self) -> bool {
        self.planned.is_none()
    }

    /// Whether an end extension needs a clone of the owned argument at `index`.
    #[inline]
    pub fn keeps(&self, index: u32) -> bool {
        self.keeps & (1 << index) != 0
    }

    /// Runs `phase` until it is over or [waits](Self::is_waiting). After a wait, it carries on from there.
    #[inline(never)]
    pub(super) fn advance(&mut self, phase: Phase, frame: &mut dyn Frame) {
        let (Some(Planned { waiting, plan }), call) = (&mut *self.planned, &mut self.call) else { return };
        let plan = &**plan;
        match waiting.take() {
            Some(watch) => watch.finish(plan, call, frame),
            None => call.cursor.begin(phase, plan),
        }
        let watches_all = plan.is_traced() || spans_enabled();
        while let Some(step) = call.cursor.step(phase, plan) {
            if let Some((hook, steps)) = step.plain_hook().filter(|_| !watches_all) {
                call.cursor.pass(steps);
                frame.call(Some(hook), call);
            } else if let Some(watch) = Watch::run(plan, call, frame) {
                *waiting = Some(watch);
                return;
            }
        }
        #[cfg(feature = "dynamic")]
        if phase == Phase::Start {
            crate::dynamic::steps::keep_for_end(plan, call, frame);
        }
    }

    #[inline]
    pub(super) fn is_waiting(&self) -> bool {
        matches!(&*self.planned, Some(Planned { waiting: Some(_), .. }))
    }

    /// The step that the call waits for, and its hook if it is typed.
    pub(super) fn waiting(&mut self) -> (&mut Watch, Option<&dyn Any>, &mut Call) {
        let Some(Planned { waiting: Some(watch), plan }) = &mut *self.planned else { unreachable!("the call waits") };
        let hook = plan.steps[watch.step].entry.typed().map(|typed| &*typed.hook as &dyn Any);
        (watch, hook, &mut self.call)
    }

    /// Makes the next [`advance`](Self::advance) end the phase without the step that it waits for.
    pub(super) fn give_up(&mut self) {
        self.waiting().0.abandon();
        self.call.cursor.halted = true;
    }
}

impl Drop for Run {
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn clear(planned: &mut Option<Planned>) {
            *planned = None;
        }

        if self.planned.is_some() {
            clear(&mut self.planned);
        }
    }
}
