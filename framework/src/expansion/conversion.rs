//! An `impl Into<X>`, which is converted before the body if an extension asks for it, and by the body otherwise.

use std::convert::Infallible;

use crate::data::{Probe, Probed, take};
use crate::dispatch::Run;

impl<X: Send + Sync + Unpin> Probe<X> {
    /// Whether a value that holds an `X` has every auto trait that one without it has.
    pub const KEEPS_AUTO_TRAITS: bool = true;
}

/// The type in which a point holds the converted argument. If that is not shown, the point never holds one.
pub trait Converted<const IS_SHOWN: bool>: Sized {
    type Held;
    fn hold(convert: impl FnOnce() -> Self) -> Option<Self::Held>;
    fn release(held: Self::Held) -> Self;
}

impl<X> Converted<true> for X {
    type Held = X;

    fn hold(convert: impl FnOnce() -> X) -> Option<X> {
        Some(convert())
    }

    fn release(held: X) -> X {
        held
    }
}

impl<X> Converted<false> for X {
    type Held = Infallible;

    fn hold(_: impl FnOnce() -> X) -> Option<Infallible> {
        None
    }

    fn release(held: Infallible) -> X {
        match held {}
    }
}

#[inline(always)]
pub fn convert_if_asked<const IS_SHOWN: bool, X: Converted<IS_SHOWN>, T: Into<X>>(
    argument: &mut Option<T>,
    run: &Option<Run<'_>>,
    index: u32,
) -> Option<X::Held> {
    if Run::asks(run, index) { X::hold(|| take(argument.take()).into()) } else { None }
}

/// What the body's `into` runs. Only a type in the host's crate can implement `Into<X>` with it.
#[inline(always)]
pub fn conversion<const IS_SHOWN: bool, X: Converted<IS_SHOWN>, T: Into<X>>(
    argument: Option<T>,
    held: Option<X::Held>,
) -> impl FnOnce() -> X {
    move || match held {
        Some(held) => X::release(held),
        None => take(argument).into(),
    }
}

impl<X: Clone> Probed<&mut Option<X>> {
    /// Takes the converted argument, if there is one, and leaves a clone if one is wanted at end.
    #[inline(always)]
    pub fn hand_over_converted(self, run: &Option<Run<'_>>, index: u32) -> Option<X> {
        if Run::keeps(run, index) { self.0.clone() } else { self.0.take() }
    }
}

pub trait CannotKeepConverted<X> {
    fn hand_over_converted(self, _: &Option<Run<'_>>, _: u32) -> Option<X>;
}

impl<X> CannotKeepConverted<X> for Probed<&mut Option<X>> {
    #[inline(always)]
    fn hand_over_converted(self, _: &Option<Run<'_>>, _: u32) -> Option<X> {
        self.0.take()
    }
}
