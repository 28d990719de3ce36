//! The hidden constant beside each extensible function, through which an extension attaches its hook.

use std::any::Any;

use super::Meta;
use crate::Extension;
use crate::chain::Declared;
use crate::dispatch::Dispatcher;

/// The type of a point's hidden constant. `H` is the type of the point's hooks.
pub struct PointRef<H: ?Sized + 'static> {
    /// A function, because in our oldest supported Rust a constant cannot refer to a static that changes.
    dispatcher: fn() -> &'static Dispatcher<H>,
    /// Also held here because a constant cannot read it out of the static.
    pub meta: Option<&'static Meta>,
}

impl<H: ?Sized> PointRef<H> {
    pub const fn new(dispatcher: fn() -> &'static Dispatcher<H>, meta: &'static Meta) -> Self {
        Self { dispatcher, meta: Some(meta) }
    }

    #[inline(always)]
    pub(crate) fn dispatcher(&self) -> &'static Dispatcher<H> {
        (self.dispatcher)()
    }
}

/// The fallback that a path resolves to when it names no point, so that we can word the error instead of rustc.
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

/// Returns `point`. `PASSED` is the constant that runs the checks. If it panics, rustc treats the return type as an
/// error, and reports nothing further about the extension.
pub fn checked<const PASSED: bool, P: Checked<PASSED>>(point: P) -> P::Point {
    point.point()
}

/// An extension's closure, once its point has given it the type `F`.
pub struct Hook<F: ?Sized + 'static> {
    point: PointRef<F>,
    pub function: Box<F>,
    pub may_retry: bool,
}

impl<H: ?Sized + Send + Sync> PointRef<H> {
    pub fn copy(&self) -> Self {
        Self { ..*self }
    }

    #[inline(always)]
    pub fn hook(&self, function: Box<H>) -> Hook<H> {
        Hook { point: Self { ..*self }, function, may_retry: false }
    }
}

/// Lets a file in a tree return its `Hook` as `impl Attach`, since the file cannot name its point's hook type.
pub trait Attach: Any {
    fn attach(self, declared: Declared) -> Extension;
}

impl<F: ?Sized + Send + Sync + 'static> Attach for Hook<F> {
    fn attach(self, declared: Declared) -> Extension {
        let dispatcher = self.point.dispatcher();
        declared.attach(&dispatcher.site, dispatcher, self.may_retry, Box::new(self.function), None)
    }
}

impl<F: ?Sized + Send + Sync + 'static> Hook<F> {
    /// Attaches the first file of a fusion. `fused` runs this hook and those of the other files.
    pub fn attach_fused(self, declared: Declared, fused: Box<F>) -> Extension {
        let dispatcher = self.point.dispatcher();
        declared.attach(&dispatcher.site, dispatcher, self.may_retry, Box::new(self.function), Some(Box::new(fused)))
    }

    /// Downcasts another file's hook to this hook's type. An optimised build reduces this to the closure itself.
    #[inline(always)]
    pub fn like(&self, other: impl Any) -> Box<F> {
        match (&mut Some(other) as &mut dyn Any).downcast_mut::<Option<Self>>().and_then(Option::take) {
            Some(other) => other.function,
            None => unreachable!("the files of one folder extend one point"),
        }
    }
}
