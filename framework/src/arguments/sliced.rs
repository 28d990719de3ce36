//! A `&[T]` or `&Path` that a start extension may replace.
//!
//! A `&str` is simply passed as a `Cow`. These types cannot be, since `Cow<[T]>` needs `T: Clone` and a point must
//! compile without that. So the `Cow` is created by the first extension that asks for one.

use std::borrow::Cow;
use std::ops::Deref;

use super::view::Viewed;

/// The original reference, and the `Cow` that takes its place once an extension has asked for one.
pub struct Replaceable<'a, B: ?Sized> {
    original: &'a B,
    cow: Option<Box<dyn AnyCow<'a, B> + Send + Sync + 'a>>,
}

/// The element of a frame that holds a `Replaceable` argument.
pub struct Sliced<'r, 'a, B: ?Sized>(pub Viewed<'r, Replaceable<'a, B>>);

/// Gives a replaceable argument its original lifetime back, for a body whose result may borrow from it.
pub trait Original<'a>: Deref {
    /// The compile-time checks refuse to replace an argument that the result borrows from, unless an alias named like
    /// `Result` hides the lifetime. In that case the replacement is leaked.
    fn original(&self) -> &'a Self::Target;
}

impl<'a, B: ?Sized + ToOwned> Original<'a> for Cow<'a, B> {
    fn original(&self) -> &'a B {
        match self {
            Cow::Borrowed(original) => original,
            Cow::Owned(_) => Box::leak(Box::new(self.clone())),
        }
    }
}

impl<'a, B: ?Sized> Original<'a> for Replaceable<'a, B> {
    fn original(&self) -> &'a B {
        self.cow.as_ref().map_or(self.original, |cow| cow.original())
    }
}

pub(super) trait AnyCow<'a, B: ?Sized>: Original<'a, Target = B> {
    fn cow(&mut self) -> &mut Cow<'a, B>
    where
        B: ToOwned;
}

impl<'a, B: ?Sized + ToOwned> AnyCow<'a, B> for Cow<'a, B> {
    fn cow(&mut self) -> &mut Self {
        self
    }
}

impl<'a, B: ?Sized> Replaceable<'a, B> {
    pub fn new(original: &'a B) -> Self {
        Self { original, cow: None }
    }

    pub(crate) fn cow(&mut self) -> &mut Cow<'a, B>
    where
        B: ToOwned,
        Cow<'a, B>: Send + Sync,
    {
        self.cow.get_or_insert_with(|| Box::new(Cow::Borrowed(self.original))).cow()
    }
}

impl<B: ?Sized> Deref for Replaceable<'_, B> {
    type Target = B;

    fn deref(&self) -> &B {
        if let Some(cow) = &self.cow { cow } else { self.original }
    }
}

impl<B: ?Sized> Deref for Sliced<'_, '_, B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.0
    }
}
