//! Copies of views, for wrappers and end extensions. By then the body has the arguments that a view would read.

use std::borrow::Borrow;
use std::convert::Infallible;

use crate::data::Probe;

// A type that has a lifetime does not match these impls. Its copy could still borrow from an argument.
impl<T: ?Sized + ToOwned> Probe<fn(&()) -> Probe<T>> {
    pub const LASTS: bool = true;
}

impl<T: ?Sized + ToOwned<Owned: Send + Sync> + Sync> Probe<fn(&()) -> Probe<T>> {
    pub const LASTS_ON_ANY_THREAD: bool = true;
}

pub trait Lasting<const LASTS: bool> {
    type Copy;
    fn copy(&self) -> Option<Self::Copy>;
    fn lend(copy: &Self::Copy) -> &Self;
}

impl<T: ?Sized + ToOwned> Lasting<true> for T {
    type Copy = T::Owned;

    fn copy(&self) -> Option<T::Owned> {
        Some(self.to_owned())
    }

    fn lend(copy: &T::Owned) -> &T {
        copy.borrow()
    }
}

impl<T: ?Sized> Lasting<false> for T {
    type Copy = Infallible;

    fn copy(&self) -> Option<Infallible> {
        None
    }

    fn lend(copy: &Infallible) -> &T {
        match *copy {}
    }
}

pub fn copy_view<const LASTS: bool, T: ?Sized + Lasting<LASTS>>(view: Option<&T>) -> Option<T::Copy> {
    view?.copy()
}

pub fn lend_view<const LASTS: bool, T: ?Sized + Lasting<LASTS>>(copy: &Option<T::Copy>) -> Option<&T> {
    Some(T::lend(copy.as_ref()?))
}
