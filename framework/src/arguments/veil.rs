//! Hiding a generic result from extensions.
//!
//! To *veil* a result is to set it aside and give extensions a `Hidden` token in its place. They still see the error of
//! a `Result` if its type is concrete. To *unveil* is to exchange the token for the real value again.

use std::marker::PhantomData;

use crate::data::Probe;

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
