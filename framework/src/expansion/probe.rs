//! The questions that a point's expansion asks of its types, and the answers for a type that lacks the trait.

use std::marker::PhantomData;

use crate::arguments::Original;
use crate::data::{ExtensionError, Probe, Probed, ruled_out};
use crate::dispatch::{ParksAll, ParksNothing, ParksSuccess, Run};

impl<R> Probe<R> {
    /// `if false { return probe.never() }` makes `R` the return type, even one that has no name.
    pub fn never(self) -> R {
        unreachable!()
    }
}

impl<T: Clone> Probe<T> {
    pub const CLONE: bool = true;
}

impl<T: Clone> Probed<&mut Option<T>> {
    /// Takes the owned argument at `index` for the body, and leaves a clone if one is wanted at end.
    #[inline(always)]
    pub fn hand_over(self, run: &Option<Run<'_>>, index: u32) -> T {
        let clone = match self.0 {
            Some(argument) if Run::keeps(run, index) => Some(argument.clone()),
            _ => None,
        };
        if let Some(argument) = std::mem::replace(self.0, clone) { argument } else { ruled_out() }
    }
}

pub trait CannotKeep<T> {
    fn hand_over(self, _: &Option<Run<'_>>, _: u32) -> T;
}

impl<T> CannotKeep<T> for Probed<&mut Option<T>> {
    #[inline(always)]
    fn hand_over(self, _: &Option<Run<'_>>, _: u32) -> T {
        if let Some(argument) = self.0.take() { argument } else { ruled_out() }
    }
}

impl<R: Send> Probe<R> {
    pub const SEND: bool = true;

    pub fn parking(self) -> ParksAll<R> {
        ParksAll(Default::default())
    }
}

impl<T: Send, E> Probe<Result<T, E>> {
    pub const SUCCESS_SEND: bool = true;
}

impl<T, E: From<ExtensionError>> Probe<Result<T, E>> {
    pub const CAN_FAIL: bool = true;
}

/// Names the type of the option `fail`.
#[diagnostic::on_unimplemented(
    message = "`fail` makes the error of a `Result`, but extensions see this point's result as `{Self}`",
    label = "remove this option, or return a `Result` whose error type is not generic"
)]
pub trait Fails {
    type Error;
}

#[diagnostic::do_not_recommend]
impl<T, E> Fails for Result<T, E> {
    type Error = E;
}

/// `fn(&()) -> R` matches this impl only if the written `R` has no hidden lifetime. `Chars`, for example, has one.
impl<R> Probe<fn(&()) -> R> {
    pub const INDEPENDENT: bool = true;

    pub fn lifetime(self) -> NoneHidden {
        NoneHidden
    }

    pub fn text<T: std::ops::Deref>(self, text: &T) -> &T::Target {
        text
    }
}

pub trait Fallback: Sized {
    const CLONE: bool = false;
    const SERIALIZE: bool = false;
    const ALWAYS_SERIALIZE: bool = false;
    const ALWAYS_RESULT: bool = false;
    const ALWAYS_SERIALIZE_SUCCESS: bool = false;
    const SEND: bool = false;
    const SUCCESS_SEND: bool = false;
    const CAN_FAIL: bool = false;
    const INDEPENDENT: bool = false;
    const SYNC: bool = false;
    const HAS_CONCRETE_ERROR: bool = false;
    const LASTS: bool = false;
    const LASTS_ON_ANY_THREAD: bool = false;
    const KEEPS_AUTO_TRAITS: bool = false;

    fn lifetime(self) -> HiddenLifetime {
        HiddenLifetime
    }

    /// Returns a replaceable argument with its original lifetime, for a body whose result borrows from it.
    fn text<'a, T: Original<'a>>(self, text: &T) -> &'a T::Target {
        text.original()
    }
}

impl<T: ?Sized> Fallback for Probe<T> {}

/// The two fallbacks for `parking`, when the result is not `Send`. Method lookup tries the impl on a reference last.
pub trait LastResort {
    type Parking;
    fn parking(self) -> Self::Parking;
}

impl<T: Send, E> LastResort for Probe<Result<T, E>> {
    type Parking = ParksSuccess<T, E>;

    fn parking(self) -> Self::Parking {
        ParksSuccess(Default::default(), PhantomData)
    }
}

impl<R> LastResort for &Probe<R> {
    type Parking = ParksNothing;

    fn parking(self) -> Self::Parking {
        ParksNothing
    }
}

pub struct NoneHidden;
pub struct HiddenLifetime;

#[diagnostic::on_unimplemented(
    message = "this result borrows from a `&mut` argument through a hidden lifetime",
    label = "write the lifetime as `'_`, as in `IterMut<'_, T>`",
    note = "`#[extensible]` must see the borrow, so that it does not pass the argument to end extensions"
)]
pub trait VisibleLifetime {}

#[diagnostic::do_not_recommend]
impl VisibleLifetime for NoneHidden {}

/// A type error here keeps the borrow checker from reporting the same cause in our generated code.
pub fn require_visible_lifetime<L: VisibleLifetime>(_: L) {}

/// Stands for the extensions of a point, in the form of it that only Clippy sees.
pub fn lent_to_extensions<R>(_: impl Sized) -> R {
    unreachable!("this form of a point is never compiled to code")
}
