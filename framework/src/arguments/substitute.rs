//! An `impl AsRef<B>` that a start extension may replace.
//!
//! The body gets a value of another type in any case. It cannot tell, since all that it knows of either is that bound.

use std::borrow::Cow;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};

use super::sliced::AnyCow;
use crate::data::{Probe, Probed};

/// The `Cow` that takes the argument's place. The first extension that asks for one creates it, since a point must
/// compile even if `B` is not `ToOwned`.
pub struct Substitute<B: ?Sized + 'static>(Option<Box<dyn AnyCow<'static, B> + Send + Sync>>);

// Only a body reads the value after a panic, and that could have read the argument.
impl<B: ?Sized> UnwindSafe for Substitute<B> {}
impl<B: ?Sized> RefUnwindSafe for Substitute<B> {}

impl<B: ?Sized> Substitute<B> {
    pub const NONE: Self = Self(None);

    /// The element of a frame. `shown` is the argument, or a copy of its final value.
    pub fn over<'r>(&'r mut self, shown: Option<&'r B>) -> Option<Substitutable<'r, B>> {
        Some(Substitutable { shown: shown?, substitute: self })
    }
}

pub struct Substitutable<'r, B: ?Sized + 'static> {
    pub(super) shown: &'r B,
    substitute: &'r mut Substitute<B>,
}

impl<B: ?Sized> Deref for Substitutable<'_, B> {
    type Target = B;

    fn deref(&self) -> &B {
        if let Some(cow) = &self.substitute.0 { cow } else { self.shown }
    }
}

impl<B: ?Sized + ToOwned<Owned: Send + Sync> + Sync> Substitutable<'_, B> {
    pub(crate) fn cow(&mut self) -> &mut Cow<'static, B> {
        self.substitute.0.get_or_insert_with(|| Box::new(Cow::<B>::Owned(self.shown.to_owned()))).cow()
    }
}

/// What the body gets. It keeps the argument even if that is replaced, so that it is dropped at the usual time.
pub struct Substituted<T, B: ?Sized + 'static> {
    argument: T,
    substitute: Substitute<B>,
}

impl<T: AsRef<B>, B: ?Sized> AsRef<B> for Substituted<T, B> {
    fn as_ref(&self) -> &B {
        if let Some(cow) = &self.substitute.0 { cow } else { self.argument.as_ref() }
    }
}

impl<T: AsRef<B>, B: ?Sized> Probed<(T, Probe<B>)> {
    #[inline(always)]
    pub fn substituted(self, substitute: &mut Substitute<B>) -> Substituted<T, B> {
        Substituted { argument: self.0.0, substitute: Substitute(substitute.0.take()) }
    }
}

/// The fallback for a bound that is only named like `AsRef`.
pub trait NoSubstitute<T, B: ?Sized> {
    fn substituted(self, _: &mut Substitute<B>) -> T;
}

impl<T, B: ?Sized> NoSubstitute<T, B> for Probed<(T, Probe<B>)> {
    fn substituted(self, _: &mut Substitute<B>) -> T {
        self.0.0
    }
}
