//! The rules of a call: what runs next, and what an extension's verdict does to that.
//!
//! ```text
//! start extensions ─▶ guards ─▶ body ─▶ end extensions
//!                       ▲                    │
//!                       └─────── Retry ──────┘
//! ```

use crate::Phase;
use crate::chain::{Plan, Step};

/// How one run of an extension bore on the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// The call went on.
    Continued,
    /// It gave a result in place of the body's.
    Returned,
    /// It made the result an error.
    Failed,
    /// It asked for the body to run again.
    Retried,
    /// It is optional and panicked, so the call went on.
    Panicked,
}

/// How far one call has come.
pub(crate) struct Cursor {
    /// How many times the body has been started.
    pub(crate) attempt: u32,
    /// The index of the next step in the plan.
    next: u32,
    /// Whether a start extension has given a result in place of the body's.
    pub(crate) skipped: bool,
    /// For each phase, whether the rest of it is left out: at start for a failure, at end for a retry.
    halted: [bool; 2],
    /// Whether an end extension may have changed an argument since the guards last judged.
    pub(crate) unjudged: bool,
    /// What the latest extension did, for a trace.
    pub(crate) effect: Effect,
}

impl Cursor {
    pub(crate) const NEW: Self =
        Self { attempt: 0, next: 0, skipped: false, halted: [false; 2], unjudged: false, effect: Effect::Continued };

    /// Moves to the first step of `phase`.
    #[inline]
    pub(super) fn begin(&mut self, phase: Phase, plan: &Plan) {
        self.halted[Phase::End as usize] = false;
        self.next = match phase {
            Phase::Start if self.attempt == 0 => 0,
            // On a retry only the guards run, and only if they have something new to judge.
            Phase::Start if std::mem::take(&mut self.unjudged) => plan.first_guard,
            Phase::Start | Phase::End => plan.first_at_end,
        };
    }

    /// The step that runs now, or `None` when the phase is over.
    #[inline]
    pub(super) fn step<'p>(&self, phase: Phase, plan: &'p Plan) -> Option<&'p Step> {
        let is_over = self.is_halted(phase) || (phase == Phase::Start && self.next >= plan.first_at_end);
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

    /// Applies what an extension did. Its result, if it gave one, is already the call's.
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

    /// Ends a phase. After the start, the body runs unless it is skipped.
    #[inline]
    pub(super) fn finish(&mut self, phase: Phase) {
        if phase == Phase::Start && !self.skipped {
            self.attempt = self.attempt.saturating_add(1);
        }
    }

    /// Whether the phase that is now over asks for the body to run again.
    #[inline]
    pub(super) fn retries(&self, phase: Phase) -> bool {
        phase == Phase::End && self.is_halted(phase)
    }
}
