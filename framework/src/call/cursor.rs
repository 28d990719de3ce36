//! The rules of a call: what runs next, and what an extension's verdict does to that.
//!
//! ```text
//! start extensions ─▶ guards ─▶ wrappers ( body ) ─▶ end extensions
//!                       ▲                                 │
//!                       └───────────── Retry ─────────────┘
//! ```

use std::mem;

use crate::data::{Effect, Meta, Role};

/// What a call does next, as an index into the segments of its plan. These seven are the same in every plan.
#[derive(Clone, Copy, PartialEq)]
pub struct Position(pub(crate) u32);

impl Position {
    /// The start extensions, and then the guards.
    pub(crate) const START: Self = Self(0);
    /// The guards alone.
    pub(crate) const GUARDS: Self = Self(1);
    pub(crate) const BODY: Self = Self(2);
    pub(crate) const DONE: Self = Self(3);
    pub(crate) const END: Self = Self(4);
    pub(crate) const RETRY: Self = Self(5);
    /// The way to the end extensions for a call whose body does not run.
    pub(crate) const SKIPPED: Self = Self(6);
    pub(crate) const FIXED_COUNT: u32 = 7;
}

/// The progress of one call through its plan.
#[derive(Clone)]
pub(crate) struct Cursor {
    pub(crate) next: Position,
    /// How many times the body has been started.
    pub(crate) attempt: u32,
    /// Whether a start extension has given a result in place of the body's.
    pub(crate) skipped: bool,
    /// Whether an end extension may have changed an argument since the guards last ran.
    pub(crate) unjudged: bool,
    /// Whether the call has paused so that the point can build a frame with different views.
    pub(crate) needs_frame: bool,
    /// While an extension is traced, its effect waits here until the trace has seen it.
    pub(crate) postponed: Option<Effect>,
}

impl Cursor {
    pub(super) const NEW: Self = Self {
        next: Position::START,
        attempt: 0,
        skipped: false,
        unjudged: false,
        needs_frame: false,
        postponed: None,
    };

    /// Follows an extension's verdict. If the extension gave a result, the caller stores that separately.
    #[inline(always)]
    pub(super) fn note(&mut self, role: Role, effect: Effect, meta: &Meta) {
        // A body that was skipped or refused is never run by a retry.
        if effect == Effect::Continued || (effect == Effect::Retried && self.skipped) {
            return;
        }
        if self.postponed.is_some() {
            return self.presume(effect);
        }
        match (role, effect) {
            (Role::Start, Effect::Returned) if meta.first => (self.skipped, self.next) = (true, Position::GUARDS),
            // Later start extensions still run, so that a cache cannot bypass a guard.
            (Role::Start | Role::Guard, Effect::Returned) => self.skipped = true,
            (Role::Start | Role::Guard, Effect::Failed) => self.refuse(),
            (Role::End, Effect::Retried) => self.next = Position::RETRY,
            // After a failure at end, later end extensions see the error, and may repair it.
            _ => {}
        }
    }

    /// Tells a trace, if there is one, the effect of an extension that gives no verdict after this.
    #[inline]
    pub(crate) fn presume(&mut self, effect: Effect) {
        if let Some(postponed) = &mut self.postponed {
            *postponed = effect;
        }
    }

    /// Leaves out the rest of the start phase, and the body.
    #[inline]
    pub(crate) fn refuse(&mut self) {
        self.skipped = true;
        self.next = Position::SKIPPED;
        self.postponed = None;
    }

    /// Whether the extensions have nothing more to do, either before the body or at all.
    #[inline]
    pub(crate) fn is_at_rest(&self, has_result: bool) -> bool {
        // `DONE` follows `BODY`.
        self.next.0 == Position::BODY.0 + u32::from(has_result)
    }

    /// Moves past the body if it is due, and returns whether it was.
    #[inline]
    pub(crate) fn begin_body(&mut self) -> bool {
        let is_due = self.next == Position::BODY;
        if is_due {
            self.attempt = self.attempt.saturating_add(1);
            self.next = Position::END;
        }
        is_due
    }

    /// Moves past a body that is skipped, or begins a retry.
    pub(crate) fn turn(&mut self, always_rejudges: bool) {
        if self.next == Position::RETRY {
            // On a retry only the guards run, and only if an argument may have changed.
            let rejudges = mem::take(&mut self.unjudged) || always_rejudges;
            self.next = if rejudges { Position::GUARDS } else { Position::BODY };
        } else if self.next == Position::BODY {
            self.next = Position::SKIPPED;
        }
    }
}
