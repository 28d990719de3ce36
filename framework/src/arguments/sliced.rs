//! A `&[T]` or `&Path` that a start extension may replace.
//!
//! A `&str` simply travels as a `Cow`. These cannot, since a point must compile even if its `T` is not
//! `Clone`. So the `Cow` is made by the first extension that asks for one.

use std::borrow::Cow;
use std::ops::Deref;

use super::view::Viewed;

pub struct Replaceable<'a, B: ?Sized> {
    original: &'a B,
    cow: Option<Box<dyn AnyCow<'a, B> + Send + Sync + 'a>>,
}

/// Its element of a frame.
pub struct Sliced<'r, 'a, B: ?Sized>(pub Viewed<'r, Replaceable<'a, B>>);

/// An argument as a body gets it whose result may borrow from it.
pub trait Original<'a>: Deref {
    /// Replacing such an argument is refused, unless an alias named like `Result` hides the lifetime.
    /// Then the replacement is leaked.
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

trait AnyCow<'a, B: ?Sized>: Original<'a, Target = B> {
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
