//! Timing a step of a trace.

use std::time::{Duration, Instant};

/// `wasm32-unknown-unknown` has no clock, and `Instant::now` panics there.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

#[derive(Clone, Copy)]
pub(crate) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self(HAS_CLOCK.then(Instant::now))
    }

    /// The time since the start, or `None` on a target that has no clock.
    pub(crate) fn elapsed(self) -> Option<Duration> {
        self.0.map(|began| began.elapsed())
    }
}
