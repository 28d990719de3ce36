//! Probing a value's type for the traits that writing it needs.

use std::marker::PhantomData;

use serde::Deserialize;

use super::write_back::{self, Decode, Equals};
use crate::data::ExtensionError;

/// Each method gives a trait's function if `T` has the trait. Otherwise [`NoJson`](super::lens::NoJson) gives `None`.
///
/// A probe ignores lifetimes, so it picks an impl for `Name<'static>` even if the argument is a `Name<'_>`. This type
/// is contravariant so that the code still compiles: the borrow checker may then make a `Name<'static>` and shorten it.
pub struct Abilities<T: ?Sized>(PhantomData<fn(*const T)>);

impl<T: ?Sized> Clone for Abilities<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Abilities<T> {}

impl<T: ?Sized> Abilities<T> {
    pub(super) const NEW: Self = Self(PhantomData);
}

// This takes any `'de`, since `DeserializeOwned` would be picked for `&str` and then fail to compile. A type that
// borrows gets an error at run time instead.
impl<'de, T: Deserialize<'de>> Abilities<T> {
    pub fn decode(self) -> Option<Decode<T>> {
        Some(write_back::decode)
    }
}

impl<T: PartialEq + ?Sized> Abilities<T> {
    pub fn equals(self) -> Option<Equals<T>> {
        Some(T::eq)
    }
}

impl<E: From<ExtensionError>> Abilities<E> {
    pub fn convert(self) -> Option<fn(ExtensionError) -> E> {
        Some(E::from)
    }
}
