//! The engine, which takes one call through its plan. It is compiled once for points of every type.

use std::any::Any;
use std::mem::ManuallyDrop;

use super::cursor::Stage;
use super::typed::take;
use super::watch::Watch;
use crate::chain::{Plan, PlanRef, Site, State};
use crate::flow::Effect;
use crate::provided::Shown;
use crate::span::Span;
use crate::{Call, Phase};

/// A call's arguments and result, with their types erased.
pub(crate) trait Frame {
    /// Calls a hook of the point's type on the arguments and result. `None` stands for the point's JSON lens.
    fn call(&mut self, hook: Option<&dyn Any>, call: &mut Call);
}

/// One call of a point that has extensions.
///
/// Its fields are dropped by hand, so that the destructor compiled into each point is one check and one call.
pub struct Run {
    pub(crate) call: ManuallyDrop<Call>,
    pub(super) state: State,
    /// Filled in when the engine first runs.
    planned: ManuallyDrop<Option<Planned>>,
}

struct Planned {
    /// The async step that the call waits for.
    waiting: Option<Box<Watch>>,
    plan: PlanRef,
}

impl Run {
    #[inline]
    pub(crate) fn state_of(site: &Site) -> State {
        if Span::is_wanted() { State::UNPLANNED } else { site.state() }
    }

    #[inline]
    pub(crate) fn new(site: &'static Site, state: State) -> Self {
        Self { call: ManuallyDrop::new(Call::new(site)), state, planned: ManuallyDrop::new(None) }
    }

    /// Sets the plan in advance, so that the engine does not look one up.
    pub(crate) fn follow(&mut self, plan: PlanRef) {
        (self.state, *self.planned) = (State::planned(&plan), Some(Planned { waiting: None, plan }));
    }

    /// Runs extensions until the body is due, a step [waits](Self::is_waiting) or needs a frame with different views,
    /// or the end phase is over.
    ///
    /// Returns `false` if the call is being retried, so that the current result must be discarded.
    #[inline(never)]
    pub(super) fn advance(&mut self, frame: &mut dyn Frame) -> bool {
        let Self { call, state, planned } = self;
        if planned.is_none() {
            let plan = call.site.plan();
            (*state, *planned) = (State::planned(&plan), ManuallyDrop::new(Some(Planned { waiting: None, plan })));
        }
        let Planned { waiting, plan } = take(planned.as_mut());
        let plan = &**plan;
        let has_new_frame = std::mem::take(&mut call.cursor.needs_frame);
        let mut views = 0;
        match waiting.take() {
            Some(mut watch) => watch.finish(plan, call, frame),
            None if has_new_frame => views = plan.steps[call.cursor.index()].views,
            None => call.cursor.begin(plan),
        }
        let watches_all = plan.is_traced() || Span::is_wanted();
        loop {
            while let Some(step) = call.cursor.step(plan) {
                if step.views != views {
                    call.cursor.needs_frame = true;
                    return true;
                } else if let Some(hook) = step.plain.as_ref().filter(|_| !watches_all) {
                    call.cursor.pass(step.covers);
                    frame.call(Some(&**hook), call);
                } else if let Some(watch) = Watch::run(plan, call, frame) {
                    *waiting = Some(watch);
                    return true;
                }
            }
            if call.cursor.stage == Stage::End {
                return call.cursor.finish_end();
            }
            #[cfg(feature = "dynamic")]
            if plan.json_asks_at_end != 0 {
                crate::dynamic::reader::keep_for_end(plan, call, frame);
            }
            call.cursor.finish_start();
            if call.cursor.stage == Stage::Body {
                return true;
            }
            call.cursor.begin(plan);
        }
    }

    #[inline]
    pub(super) fn is_waiting(&self) -> bool {
        matches!(&*self.planned, Some(Planned { waiting: Some(_), .. })) && !self.call.cursor.needs_frame
    }

    /// The hook of the outermost wrapper.
    #[inline(never)]
    pub(crate) fn outermost(&mut self) -> (&dyn Any, &Plan, &mut Call) {
        let plan = self.planned.as_ref().map_or_else(|| self.call.site.linked_plan(), |planned| &planned.plan);
        (take(plan.wrapper(0)), plan, &mut self.call)
    }

    #[inline(never)]
    fn clear(&mut self) {
        // Take the call first, so that it is dropped even if a destructor in the plan panics.
        let _call = self.call.take();
        if let Some(Planned { waiting, plan: _plan }) = self.planned.take() {
            waiting.into_iter().for_each(drop_apart);
        }
    }

    /// Makes the next [`advance`](Self::advance) end the start phase without the step that it waits for.
    pub(super) fn give_up(&mut self) {
        if let Some(Planned { waiting: Some(watch), .. }) = &mut *self.planned {
            watch.abandon();
        }
        self.call.cursor.note(Phase::Start, Effect::Failed);
    }
}

/// A point's reference to its current `Run`. There is no run if the point is idle, that is, has no extensions.
pub struct Running<'r> {
    pub(super) run: Option<&'r mut Run>,
    pub(crate) mode: Mode,
}

/// The kind of a run. It is a constant in each inlined copy of a point, so the optimiser can remove the other cases.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    General,
    /// The call is [direct](State::is_direct), and has no wrapper.
    Direct,
    /// The call is direct, and has only wrappers.
    OnlyWrapped,
}

// An optimised build inlines these methods early, so that each copy of a point drops the code that its mode rules out
// before the compiler spends any work on it.
impl<'r> Running<'r> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(run: Option<&'r mut Run>) -> Self {
        Self { run, mode: Mode::General }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_body_due(&self) -> bool {
        if let Self { run: Some(run), mode: Mode::General } = self {
            run.call.cursor.stage == Stage::Body
        } else {
            true
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_idle(&self) -> bool {
        self.run.is_none()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn wrapped(&mut self) -> Option<&mut Run> {
        match self {
            Self { run: Some(run), mode: Mode::OnlyWrapped } => Some(run),
            Self { run: Some(run), mode: Mode::General } if run.state.is_wrapped() => Some(run),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn shown(&mut self) -> Option<&mut Shown> {
        self.run.as_mut()?.call.shown()
    }

    #[inline]
    pub fn needs_frame(&self) -> bool {
        self.mode == Mode::General && self.run.as_ref().is_some_and(|run| run.call.cursor.needs_frame)
    }

    /// Whether the next frame must contain any of the views whose bits are set in `places`.
    #[inline]
    pub fn shows(&self, places: u32) -> bool {
        let Some(Run { call, planned, .. }) = self.run.as_deref().filter(|_| self.needs_frame()) else { return false };
        matches!(&**planned, Some(Planned { waiting: None, plan }) if plan.steps[call.cursor.index()].views & places != 0)
    }

    /// The step that the call waits for, and its hook if it is typed.
    #[inline(never)]
    pub(super) fn waiting(&mut self) -> Option<(&mut Watch, Option<&dyn Any>, &mut Call)> {
        let Run { call, planned, .. } = self.run.as_deref_mut()?;
        let Planned { waiting, plan } = planned.as_mut()?;
        let watch = waiting.as_deref_mut()?;
        let hook = plan.steps[watch.step].entry.typed().map(|typed| &*typed.hook as &dyn Any);
        Some((watch, hook, call))
    }

    /// Whether an end extension needs a clone of the owned argument at `index`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn keeps(&self, index: u32) -> bool {
        matches!(self, Self { run: Some(run), mode: Mode::General } if run.state.keeps(index))
    }
}

impl Drop for Run {
    #[inline]
    fn drop(&mut self) {
        if self.planned.is_some() || self.call.has_store() {
            self.clear();
        }
    }
}

/// Drops a value out of line, to keep a large, rarely needed destructor out of a function that most calls run.
#[cold]
#[inline(never)]
fn drop_apart<T>(_: T) {}
