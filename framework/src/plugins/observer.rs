//! Leaving out an observer that keeps failing, for a host that has asked for that.
//!
//! An observer is an extension of a point that cannot fail. It cannot refuse a call, so leaving it out never lets
//! through a call that should have been refused. It can change a result, though, which is why the host must choose.

use std::time::{Duration, Instant};

/// How long failures are remembered, counted from the first.
const MEMORY: Duration = Duration::from_secs(60);
/// Each failure adds this much to an observer's debt, and each call subtracts one.
const COST_OF_FAILURE: u32 = 4;
/// The debt at which an observer is left out. Three failures in a row reach it, and so do four that alternate with
/// successes.
const MOST_DEBT: u32 = 10;

/// An observer's recent failures.
#[derive(Default)]
pub(super) struct Record {
    /// How often the host had asked to retry observers when this record began.
    retries: u64,
    first_failure: Option<Instant>,
    debt: u32,
}

impl Record {
    /// Counts a call and returns `true`, unless the observer is left out.
    pub fn admit(&mut self, retries: u64, now: Instant) -> bool {
        if retries != self.retries || self.first_failure.is_some_and(|first| now >= first + MEMORY) {
            *self = Self { retries, ..Self::default() };
        }
        if self.is_left_out() {
            return false;
        }
        self.debt = self.debt.saturating_sub(1);
        true
    }

    /// Counts a failure. For the first failure only, it returns the words that end the notice to the host.
    pub fn fail(&mut self, now: Instant) -> Option<&'static str> {
        self.debt += COST_OF_FAILURE;
        let words = match self.is_left_out() {
            true => "it is left out for now",
            false => "it was skipped, and is left out for a while if it keeps failing",
        };
        self.first_failure.is_none().then(|| {
            self.first_failure = Some(now);
            words
        })
    }

    /// Leaves the observer out at once, after a failure that costs too much to risk twice more.
    pub fn leave_out(&mut self) {
        self.debt = MOST_DEBT;
    }

    fn is_left_out(&self) -> bool {
        self.debt >= MOST_DEBT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 100 calls are admitted, if every `nth` fails.
    fn admitted(record: &mut Record, nth: usize, now: Instant) -> usize {
        let mut call = |number: &usize| {
            let is_admitted = record.admit(0, now);
            if is_admitted && number.is_multiple_of(nth) {
                record.fail(now);
            }
            is_admitted
        };
        (1..=100).filter(&mut call).count()
    }

    #[test]
    fn only_frequent_failures_leave_an_observer_out() {
        assert_eq!([1, 2, 4].map(|nth| admitted(&mut Record::default(), nth, Instant::now())), [3, 8, 100]);
    }

    #[test]
    fn an_observer_is_tried_again_after_a_minute() {
        let (mut record, now) = (Record::default(), Instant::now());
        assert_eq!([0, 59, 60].map(|seconds| admitted(&mut record, 1, now + Duration::from_secs(seconds))), [3, 0, 3]);
    }
}
