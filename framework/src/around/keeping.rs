//! Showing the result of an async body to its wrappers, whether it is visible or hidden.

use crate::arguments::Veil;
use crate::dispatch::Park;

/// How an async point shows its body's result `R` to wrappers as an `S`, and stores the hidden part while they wait.
pub trait Keeping<R, S> {
    /// Whether the hidden part can be stored.
    const CAN_WAIT: bool = true;

    fn veil(result: R, hidden: &mut Option<R>) -> S;
    fn unveil(seen: S, hidden: Option<R>) -> R;

    fn suspend(&mut self, _: Option<R>) {}

    fn resume(&mut self) -> Option<R> {
        None
    }
}

pub struct Visible;
pub struct Veiled<P>(pub P);

impl<R> Keeping<R, R> for Visible {
    fn veil(result: R, _: &mut Option<R>) -> R {
        result
    }

    fn unveil(seen: R, _: Option<R>) -> R {
        seen
    }
}

impl<R, S: Veil<R>, P: Park<R>> Keeping<R, S> for Veiled<P> {
    const CAN_WAIT: bool = P::PARKS_ALL;

    fn veil(result: R, hidden: &mut Option<R>) -> S {
        S::veil(result, hidden)
    }

    fn unveil(seen: S, hidden: Option<R>) -> R {
        seen.unveil(hidden)
    }

    fn suspend(&mut self, hidden: Option<R>) {
        // A result that cannot be stored is dropped. The wrappers have dropped its token, which is not `Send`.
        self.0.park(hidden);
    }

    fn resume(&mut self) -> Option<R> {
        self.0.unpark()
    }
}
