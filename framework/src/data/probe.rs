//! Probes: finding out at compile time whether a type implements a trait, without requiring that it does.
//!
//! rustc prefers an inherent item whose bounds hold to a trait's item of the same name. So each question is an inherent
//! item of [`Probe`], in the module that needs the answer, and a trait has the answer for types that fail the bounds.
//! The answers are exact because only types that name no generic parameter are probed.

use std::marker::PhantomData;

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

/// A probe that also holds a value, for cases where the type can only be inferred from a value.
pub struct Probed<T>(pub T);
