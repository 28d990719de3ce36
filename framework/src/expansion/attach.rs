//! Attaching an extension to the point that it names, once the checks have passed.

use std::sync::Arc;

use crate::chain::{Declared, Made, Wiring};
use crate::control::Extension;
use crate::data::Meta;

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

/// Builds an extension that is attached at run time. `make` makes its hook, for each plan anew.
pub fn attach(declared: &'static Declared, make: Box<dyn Fn(Wiring) -> Made + Send + Sync>) -> Extension {
    Extension { entries: vec![declared.entry(Arc::from(make))] }
}

/// Makes a point's `Site`. With the feature `dynamic`, another version also makes its JSON lens.
#[cfg(not(feature = "dynamic"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($point:ident $meta:ident $lens:tt) => {
        $crate::__private::Site::new($meta, ::core::option::Option::None)
    };
}
