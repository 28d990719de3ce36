//! The rules of a call: what runs next, and what an extension's verdict does to that.
//!
//! ```text
//! start extensions ─▶ guards ─▶ wrappers ( body ) ─▶ end extensions
//!                       ▲                                 │
//!                       └───────────── Retry ─────────────┘
//! ```

use crate::Phase;
use crate::chain::{Plan, Step};
use crate::flow::Effect;

/// The stage that a call is in, or enters next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Start,
    Body,
    End,
}

/// The progress of one call through its plan.
#[derive(Clone)]
pub(crate) struct Cursor {
    pub(super) stage: Stage,
    /// How many times the body has been started.
    pub(crate) attempt: u32,
    /// The index of the next step in the plan.
    next: u32,
    /// Whether a start extension has given a result in place of the body's.
    pub(crate) skipped: bool,
    /// For the start and end phases, whether the remaining steps are skipped: at start after a failure, and at end for
    /// a retry.
    halted: [bool; 2],
    /// Whether an end extension may have changed an argument since the guards last ran.
    pub(crate) unjudged: bool,
    /// Whether the call has paused so that the point can build a new frame with different views.
    pub(super) needs_frame: bool,
    /// What the latest extension did, for a trace.
    pub(crate) effect: Effect,
}

impl Cursor {
    pub(crate) const NEW: Self = Self {
        stage: Stage::Start,
        attempt: 0,
        next: 0,
        skipped: false,
        halted: [false; 2],
        unjudged: false,
        needs_frame: false,
        effect: Effect::Continued,
    };

    /// Moves to the first step of the phase that is due.
    #[inline]
    pub(super) fn begin(&mut self, plan: &Plan) {
        self.halted = [false; 2];
        (self.stage, self.next) = match self.stage {
            Stage::Start if self.attempt == 0 => (Stage::Start, 0),
            // On a retry only the guards run, and only if an argument may have changed.
            Stage::Start if std::mem::take(&mut self.unjudged) || plan.always_rejudges => {
                (Stage::Start, plan.first_guard)
            }
            Stage::Start => (Stage::Start, plan.first_at_end),
            Stage::Body | Stage::End => (Stage::End, plan.first_at_end),
        };
    }

    /// The step that runs now, or `None` when the phase is over.
    #[inline]
    pub(super) fn step<'p>(&mut self, plan: &'p Plan) -> Option<&'p Step> {
        if self.skipped && plan.is_first {
            self.next = self.next.max(plan.first_guard);
        }
        let is_over = self.halted != [false; 2] || (self.stage == Stage::Start && self.next >= plan.first_at_end);
        if is_over { None } else { plan.steps.get(self.index()) }
    }

    #[inline]
    pub(super) fn index(&self) -> usize {
        self.next as usize
    }

    #[inline]
    pub(super) fn pass(&mut self, steps: u32) {
        self.next += steps;
    }

    /// Records an extension's effect. If the extension gave a result, the caller stores that separately.
    #[inline(always)]
    pub(crate) fn note(&mut self, phase: Phase, effect: Effect) {
        match (phase, effect) {
            // Later start extensions still run, so that a cache cannot bypass a guard.
            (Phase::Start, Effect::Returned) => self.skipped = true,
            (Phase::Start, Effect::Failed) => (self.skipped, self.halted[phase as usize]) = (true, true),
            // A body that was skipped or refused is never run by a retry.
            (Phase::End, Effect::Retried) if self.skipped => return,
            (Phase::End, Effect::Retried) => self.halted[phase as usize] = true,
            // Later end extensions see the error, and may repair it.
            (Phase::End, Effect::Failed) => {}
            _ => return,
        }
        self.effect = effect;
    }

    #[inline]
    pub(crate) fn is_halted(&self, phase: Phase) -> bool {
        self.halted[phase as usize]
    }

    /// Ends the start phase. The body runs next, unless it is skipped.
    #[inline]
    pub(super) fn finish_start(&mut self) {
        if self.skipped { self.stage = Stage::End } else { self.start_body(self.attempt.saturating_add(1)) }
    }

    #[inline]
    pub(crate) fn start_body(&mut self, attempt: u32) {
        (self.stage, self.attempt) = (Stage::Body, attempt);
    }

    /// Ends the end phase. Returns `true` if the call is over, and `false` if it is to be retried.
    #[inline]
    pub(super) fn finish_end(&mut self) -> bool {
        if self.is_halted(Phase::End) {
            self.stage = Stage::Start;
        }
        self.stage == Stage::End
    }
}
