//! The constant that stands beside each extensible function, and attaching a hook through it.

use std::any::Any;

use super::Meta;
use crate::Extension;
use crate::chain::{Declared, Site};
use crate::dispatch::{Dispatcher, Shortcut};

/// `H` is the type of the point's hooks.
pub struct PointRef<H: ?Sized + 'static> {
    pub(crate) dispatcher: &'static Dispatcher<H>,
    /// Also held here because a constant cannot read it out of the static.
    pub meta: Option<&'static Meta>,
}

/// What a path resolves to when it names no point, so that the error is ours to word.
pub struct Missing {
    pub meta: Option<&'static Meta>,
}

impl Missing {
    pub const POINT: Self = Self { meta: None };
}

pub trait Checked<const PASSED: bool> {
    type Point;
    fn point(self) -> Self::Point;
}

impl<P> Checked<true> for P {
    type Point = P;

    fn point(self) -> P {
        self
    }
}

/// `PASSED` is the constant that runs the checks. If it panics, the returned type is an error to
/// rustc, which then reports nothing further about the extension.
pub fn checked<const PASSED: bool, P: Checked<PASSED>>(point: P) -> P::Point {
    point.point()
}

/// An extension's closure, once its point has given it the type `F`.
pub struct Hook<F: ?Sized> {
    site: &'static Site,
    shortcut: &'static dyn Shortcut,
    pub function: Box<F>,
    pub may_retry: bool,
}

impl<H: ?Sized + Send + Sync> PointRef<H> {
    pub fn copy(&self) -> Self {
        Self { ..*self }
    }

    #[inline(always)]
    pub fn hook(&self, function: Box<H>) -> Hook<H> {
        Hook { site: &self.dispatcher.site, shortcut: self.dispatcher, function, may_retry: false }
    }
}

/// A `Hook` as a file's signature can name it, since no file can spell its point's hook type.
pub trait Attach: Any {
    fn attach(self, declared: Declared) -> Extension;
}

impl<F: ?Sized + Send + Sync + 'static> Attach for Hook<F> {
    fn attach(self, declared: Declared) -> Extension {
        declared.attach(self.site, self.shortcut, self.may_retry, Box::new(self.function), None)
    }
}

impl<F: ?Sized + Send + Sync + 'static> Hook<F> {
    /// For the first file of a fusion. `fused` runs this hook and those of the other files.
    pub fn attach_fused(self, declared: Declared, fused: Box<F>) -> Extension {
        declared.attach(self.site, self.shortcut, self.may_retry, Box::new(self.function), Some(Box::new(fused)))
    }

    /// Another file's hook, with its type back. An optimised build folds this to the closure itself.
    #[inline(always)]
    pub fn like(&self, other: impl Any) -> Box<F> {
        match (&mut Some(other) as &mut dyn Any).downcast_mut::<Option<Self>>().and_then(Option::take) {
            Some(other) => other.function,
            None => unreachable!("the files of one folder extend one point"),
        }
    }
}
