//! Probes: finding out at compile time whether a type implements a trait, without requiring that it does.
//!
//! rustc prefers an inherent item whose bounds hold to a trait's item of the same name. So each question is an inherent
//! item of [`Probe`], and [`Fallback`] has the answer for types that fail the bounds. The answers are exact because
//! only types that name no generic parameter are probed.

use std::marker::PhantomData;

use crate::ExtensionError;
use crate::arguments::Original;
use crate::dispatch::{ParksAll, ParksNothing, ParksSuccess, Running, cold_path, take};

pub struct Probe<T: ?Sized>(PhantomData<fn(&T) -> &T>);

impl<T: ?Sized> Clone for Probe<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Probe<T> {}

impl<T: ?Sized> Probe<T> {
    pub const NEW: Self = Self(PhantomData);
}

impl<R> Probe<R> {
    /// `if false { return probe.never() }` makes `R` the return type, even one that has no name.
    pub fn never(self) -> R {
        unreachable!()
    }
}

impl<T: Clone> Probe<T> {
    pub const CLONE: bool = true;
}

/// A probe that also holds a value, for cases where the type can only be inferred from a value.
pub struct Probed<T>(pub T);

impl<T: Clone> Probed<&mut Option<T>> {
    /// Takes the owned argument at `index` for the body, and leaves a clone if one is wanted at end.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn hand_over(self, running: &Running<'_>, index: u32) -> T {
        let mut clone = None;
        if running.keeps(index) {
            cold_path();
            clone = self.0.clone();
        }
        take(std::mem::replace(self.0, clone))
    }
}

pub trait CannotKeep<T> {
    fn hand_over(self, _: &Running<'_>, _: u32) -> T;
}

impl<T> CannotKeep<T> for Probed<&mut Option<T>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn hand_over(self, _: &Running<'_>, _: u32) -> T {
        take(self.0.take())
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
