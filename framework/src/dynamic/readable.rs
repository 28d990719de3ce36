//! Finding out whether a type implements `Serialize` for every lifetime, and hiding it from the lens if it does not.
//!
//! The type is probed as `fn(&()) -> Probe<Type<'_>>`. rustc does not pick an impl for
//! `Type<'static>` to meet a bound on that.

use serde::Serialize;

use crate::data::{Probe, Probed};

/// Gives the probed type for one lifetime.
pub trait At<'any> {
    type Value: ?Sized;
}

impl<'any, F: FnOnce(&'any ()) -> Probe<T>, T: ?Sized> At<'any> for F {
    type Value = T;
}

pub trait IsResult {}

impl<T, E> IsResult for Result<T, E> {}

pub trait SerializeSuccess {}

impl<T: Serialize, E> SerializeSuccess for Result<T, E> {}

impl<F: for<'any> At<'any>> Probe<F>
where
    for<'any> <F as At<'any>>::Value: Serialize,
{
    pub const ALWAYS_SERIALIZE: bool = true;
}

impl<F: for<'any> At<'any>> Probe<F>
where
    for<'any> <F as At<'any>>::Value: IsResult,
{
    pub const ALWAYS_RESULT: bool = true;
}

impl<F: for<'any> At<'any>> Probe<F>
where
    for<'any> <F as At<'any>>::Value: SerializeSuccess,
{
    pub const ALWAYS_SERIALIZE_SUCCESS: bool = true;
}

/// A value that the lens may serialise only if `IS_READABLE`.
pub struct Gated<'a, T: ?Sized, const IS_READABLE: bool>(pub(super) Option<&'a T>);

impl<'a, T: ?Sized> Probed<Option<&'a T>> {
    pub fn gated<const IS_READABLE: bool>(&self) -> Gated<'a, T, IS_READABLE> {
        Gated(self.0)
    }
}
