//! A result whose type is generic. Extensions see a token in its place, and its error if that is concrete.

use std::marker::PhantomData;

use crate::Call;
use crate::dispatch::{Newest, Park, Running, Slot};
use crate::expansion::{PointRef, Probe};

/// Stands for a result, or a success value, that extensions cannot see. Only running the body makes one.
#[derive(Debug)]
pub struct Hidden(());

/// Takes the place of a generic success type, to find out what an alias such as `io::Result<T>` means.
///
/// rustc checks no bounds on a type with a bound lifetime, so it may be put in any type that has such a name.
pub struct StandIn<'a>(PhantomData<&'a ()>);

impl<E> Probe<for<'a> fn(&'a ()) -> Result<StandIn<'a>, E>> {
    pub const HAS_CONCRETE_ERROR: bool = true;
}

/// The type that extensions see.
pub trait Seen<const HAS_CONCRETE_ERROR: bool> {
    type Result;
}

impl<F> Seen<false> for F {
    type Result = Hidden;
}

impl<E> Seen<true> for for<'a> fn(&'a ()) -> Result<StandIn<'a>, E> {
    type Result = Result<Hidden, E>;
}

/// What extensions see of an `R`.
pub trait Veil<R>: Sized {
    /// Puts what they may not see in `hidden`.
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
    /// The end phase of a hidden result, which no async extension can follow. `None` asks for a retry.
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

/// How an async point shows its body's `R` to wrappers as an `S`, and keeps the rest while they wait.
pub trait Keeping<R, S> {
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
    fn veil(result: R, hidden: &mut Option<R>) -> S {
        S::veil(result, hidden)
    }

    fn unveil(seen: S, hidden: Option<R>) -> R {
        seen.unveil(hidden)
    }

    fn suspend(&mut self, mut hidden: Option<R>) {
        // To hold it would make the future of every such point less `Send` than its author wrote it.
        assert!(
            self.0.park(&mut hidden),
            "a wrapper waits after the body, but the point's generic result has no `Send` bound, so it cannot be kept"
        );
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
