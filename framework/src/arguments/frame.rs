//! Frames: how a call's arguments are passed to an extension.
//!
//! A frame is a nested tuple of references to the arguments, `(first, (second, ()))`. A hidden argument has `()` in its
//! place. An argument that is not a shared reference comes with an `Option`, since the body may have taken it.
//! Because a frame is a plain type, points with the same signature share their dispatch code.

use std::borrow::Cow;
use std::pin::Pin;

use super::sliced::{Original, Sliced};
use super::substitute::Substitutable;
use super::view::Viewed;
use crate::data::ruled_out;

/// Makes a closure or async block capture a value by move even though it is `Copy`.
pub struct Moved<T>(pub T);

/// Keeps the default lifetime bound of a `dyn Trait` at `'static`, wherever the macro pastes the type.
pub type Same<T> = T;

/// Splits a frame into borrows that can be picked one by one, in any order.
pub trait Open {
    type Opened;
    fn open(self) -> Self::Opened;
}

impl Open for &mut () {
    type Opened = ();

    fn open(self) {}
}

impl<'c, First, Rest> Open for &'c mut (First, Rest)
where
    &'c mut Rest: Open,
{
    type Opened = (Option<&'c mut First>, <&'c mut Rest as Open>::Opened);

    fn open(self) -> Self::Opened {
        (Some(&mut self.0), self.1.open())
    }
}

pub trait Read {
    type Shared;
    fn read(self) -> Self::Shared;
}

/// Keeps the host's lifetime, so that an extension can return part of a borrowed argument.
impl<'a, T: ?Sized> Read for &mut &'a T {
    type Shared = &'a T;

    fn read(self) -> &'a T {
        self
    }
}

impl<'c, T: ?Sized> Read for &'c mut Option<Pin<&mut T>> {
    type Shared = &'c T;

    fn read(self) -> &'c T {
        present(self)
    }
}

impl<'c, T: ?Sized> Read for &'c mut Option<&mut T> {
    type Shared = &'c T;

    fn read(self) -> &'c T {
        present(self)
    }
}

impl<'c, T> Read for &'c mut &mut Option<T> {
    type Shared = &'c T;

    fn read(self) -> &'c T {
        present::<T>(self)
    }
}

impl<'c, T: ?Sized> Read for &'c mut Option<&T> {
    type Shared = &'c T;

    fn read(self) -> &'c T {
        present(self)
    }
}

impl<'c, T: ?Sized> Read for &'c mut Option<Viewed<'_, T>> {
    type Shared = &'c T;

    fn read(self) -> &'c T {
        present(self)
    }
}

impl<'c, B: ?Sized> Read for &'c mut Sliced<'_, '_, B> {
    type Shared = &'c B;

    fn read(self) -> &'c B {
        &self.0
    }
}

impl<'c, B: ?Sized> Read for &'c mut Option<Substitutable<'_, B>> {
    type Shared = &'c B;

    fn read(self) -> &'c B {
        present::<Substitutable<'_, B>>(self)
    }
}

/// Copies an argument out of a frame for a wrapper. A wrapper cannot borrow from the frame, since it must pass the
/// frame on to the inner wrappers.
pub trait Peek {
    /// The copy, which the wrapper then accesses through [`Read`].
    type Copy;
    fn peek(self) -> Self::Copy;
}

pub struct Cloned<T>(T);

impl<'c, T> Read for &'c mut Cloned<T> {
    type Shared = &'c T;

    fn read(self) -> &'c T {
        &self.0
    }
}

impl<'a, T: ?Sized> Peek for &mut &'a T {
    type Copy = &'a T;

    fn peek(self) -> &'a T {
        self
    }
}

impl<'a, T: ?Sized> Peek for &mut Option<&'a T> {
    type Copy = &'a T;

    fn peek(self) -> &'a T {
        present::<&T>(self)
    }
}

/// By the time that a wrapper runs, the body has the replacement, and what is shown is a copy of the final value.
impl<'a, B: ?Sized> Peek for &mut Option<Substitutable<'a, B>> {
    type Copy = &'a B;

    fn peek(self) -> &'a B {
        present(self).shown
    }
}

impl<T: Clone> Peek for &mut Option<&mut T> {
    type Copy = Cloned<T>;

    fn peek(self) -> Cloned<T> {
        Cloned(T::clone(present(self)))
    }
}

impl<T: Clone> Peek for &mut &mut Option<T> {
    type Copy = Cloned<T>;

    fn peek(self) -> Cloned<T> {
        Cloned(T::clone(present::<T>(self)))
    }
}

impl<T: Clone> Peek for &mut Option<Viewed<'_, T>> {
    type Copy = Cloned<T>;

    fn peek(self) -> Cloned<T> {
        Cloned(T::clone(present(self)))
    }
}

/// In a wrapper's frame this argument is always a borrow, so nothing is cloned.
impl<'a, B: ?Sized> Peek for &mut Sliced<'_, 'a, B> {
    type Copy = &'a B;

    fn peek(self) -> &'a B {
        self.0.original()
    }
}

/// Unwraps an element of a frame. It is never `None`: the compile-time checks let an extension ask only for arguments
/// that are available, and the plan keeps a clone of those that it asks for.
pub fn present<T>(passed: &mut Option<T>) -> &mut T {
    if let Some(passed) = passed { passed } else { ruled_out() }
}

#[diagnostic::on_unimplemented(
    message = "this argument is pinned and is not `Unpin`, so it cannot be borrowed as `&mut`",
    label = "ask for `Pin<&mut _>` or `&_`"
)]
pub trait Write {
    type Exclusive;
    fn write(self) -> Self::Exclusive;
}

impl<'c, T: ?Sized> Write for &'c mut Option<&mut T> {
    type Exclusive = &'c mut T;

    fn write(self) -> &'c mut T {
        present::<&mut T>(self)
    }
}

impl<'c, T> Write for &'c mut &mut Option<T> {
    type Exclusive = &'c mut T;

    fn write(self) -> &'c mut T {
        present::<T>(self)
    }
}

impl<'c, T: ?Sized> Write for &'c mut Option<Viewed<'_, T>> {
    type Exclusive = &'c mut T;

    fn write(self) -> &'c mut T {
        present::<Viewed<'_, T>>(self)
    }
}

impl<'c, 'a, B: ?Sized + ToOwned<Owned: Send + Sync> + Sync> Write for &'c mut Sliced<'_, 'a, B> {
    type Exclusive = &'c mut Cow<'a, B>;

    fn write(self) -> &'c mut Cow<'a, B> {
        self.0.cow()
    }
}

impl<'c, B: ?Sized + ToOwned<Owned: Send + Sync> + Sync> Write for &'c mut Option<Substitutable<'_, B>> {
    type Exclusive = &'c mut Cow<'static, B>;

    fn write(self) -> &'c mut Cow<'static, B> {
        present(self).cow()
    }
}

#[diagnostic::do_not_recommend]
impl<'c, T: ?Sized + Unpin> Write for &'c mut Option<Pin<&mut T>> {
    type Exclusive = &'c mut T;

    fn write(self) -> &'c mut T {
        pin(self).get_mut()
    }
}

pub fn pin<'c, T: ?Sized>(pinned: &'c mut Option<Pin<&mut T>>) -> Pin<&'c mut T> {
    present(pinned).as_mut()
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Copy`, so an extension cannot take it by value",
    label = "ask for a reference to it"
)]
pub trait ByValue: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> ByValue for T {}

pub fn copy<T: ByValue>(value: &T) -> T {
    *value
}
