//! Hiding a generic result from extensions.
//!
//! To *veil* a result is to set it aside and give extensions a `Hidden` token in its place. They still see the error of
//! a `Result` if its type is concrete. To *unveil* is to exchange the token for the real value again.

use std::marker::PhantomData;

use crate::Call;
use crate::dispatch::{Newest, Park, Running, Slot};
use crate::expansion::{PointRef, Probe};

/// A token that stands for a result, or an `Ok` value, that extensions cannot see. Only running the body creates one.
#[derive(Debug)]
pub struct Hidden(());

/// Takes the place of a generic success type, to find out what an alias such as `io::Result<T>` means.
///
/// rustc checks no bounds on a type that has a higher-ranked lifetime, so the stand-in can be the argument of any type
/// that is named like a `Result`, whatever its bounds.
pub struct StandIn<'a>(PhantomData<&'a ()>);

impl<E> Probe<for<'a> fn(&'a ()) -> Result<StandIn<'a>, E>> {
    pub const HAS_CONCRETE_ERROR: bool = true;
}

/// Selects the type that extensions see in place of a generic result.
pub trait Seen<const HAS_CONCRETE_ERROR: bool> {
    type Result;
}

impl<F> Seen<false> for F {
    type Result = Hidden;
}

impl<E> Seen<true> for for<'a> fn(&'a ()) -> Result<StandIn<'a>, E> {
    type Result = Result<Hidden, E>;
}

/// A type that extensions see in place of the result `R`.
pub trait Veil<R>: Sized {
    /// Moves the part that extensions may not see into `hidden`, and returns the rest.
    fn veil(result: R, hidden: &mut Option<R>) -> Self;
    fn unveil(self, hidden: Option<R>) -> R;
}

impl<R> Veil<R> for Hidden {
    fn veil(result: R, hidden: &mut Option<R>) -> Self {
        *hidden = Some(result);
        Self(())
    }

    fn unveil(self, hidden: Option<R>) -> R {
        hidden.expect("a wrapper returned a result that belongs to another call")
    }
}

impl<T, E> Veil<Result<T, E>> for Result<Hidden, E> {
    fn veil(result: Result<T, E>, hidden: &mut Option<Result<T, E>>) -> Self {
        result.map(|value| Hidden::veil(Ok(value), hidden))
    }

    fn unveil(self, hidden: Option<Result<T, E>>) -> Result<T, E> {
        self?.unveil(hidden)
    }
}

impl<H: ?Sized> PointRef<H> {
    /// Runs the end extensions on a hidden result, and returns `None` if the call is to be retried. It never has to
    /// wait, since a point with a hidden result cannot have async end extensions.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn end_hidden<A, S: Veil<R>, R>(self, running: &mut Running<'_>, arguments: &mut A, result: R) -> Option<R>
    where
        H: for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, S>),
    {
        if running.is_idle() {
            return Some(result);
        }
        let mut hidden = None;
        let seen = self.run(running, arguments, Newest::of(S::veil(result, &mut hidden)))?;
        Some(seen.unveil(hidden))
    }
}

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

    fn suspend(&mut self, mut hidden: Option<R>) {
        // A result that cannot be stored is dropped. The wrappers have dropped its token, which is not `Send`.
        self.0.park(&mut hidden);
    }

    fn resume(&mut self) -> Option<R> {
        let mut hidden = None;
        self.0.unpark(&mut hidden);
        hidden
    }
}

#[diagnostic::on_unimplemented(
    message = "there is no `error` to ask for, since extensions see this point's result as `{Self}`",
    label = "remove this parameter",
    note = "`error` needs a point that returns a `Result` whose error type is not generic"
)]
pub trait Fallible<E> {
    fn error(&self) -> Option<&E>;
}

#[diagnostic::do_not_recommend]
impl<T, E> Fallible<E> for Result<T, E> {
    fn error(&self) -> Option<&E> {
        self.as_ref().err()
    }
}

pub fn error_of<R: Fallible<E>, E>(result: &R) -> Option<&E> {
    result.error()
}
