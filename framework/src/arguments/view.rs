//! Views: read-only parameters that a point computes from its arguments when an extension asks for them.

use std::borrow::Borrow;
use std::fmt::{self, Debug, Display};
use std::ops::{Deref, DerefMut};

use crate::data::{Probe, Probed, ruled_out};

/// An argument that a view reads. It is borrowed immutably while the frame contains views, and mutably otherwise.
pub enum Viewed<'a, T: ?Sized + 'a> {
    Shared(&'a T),
    Exclusive(&'a mut T),
}

impl<T: ?Sized> Deref for Viewed<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Shared(argument) => argument,
            Self::Exclusive(argument) => argument,
        }
    }
}

impl<T: ?Sized> DerefMut for Viewed<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        if let Self::Exclusive(argument) = self { argument } else { ruled_out() }
    }
}

// The macro sees only the name of a bound, which may belong to some other trait. So a view that comes from a bound is
// probed for, and falls back to `NoView`.
impl<'a, T: ?Sized + AsRef<X>, X: ?Sized> Probed<(&'a T, Probe<X>)> {
    pub fn view_as_ref(self) -> Option<&'a X> {
        Some(self.0.0.as_ref())
    }
}

impl<'a, T: ?Sized + Borrow<X>, X: ?Sized> Probed<(&'a T, Probe<X>)> {
    pub fn view_borrow(self) -> Option<&'a X> {
        Some(self.0.0.borrow())
    }
}

impl<'a, T: Debug> Probed<&'a T> {
    pub fn view_debug(self) -> Option<&'a dyn Debug> {
        Some(self.0)
    }
}

impl<'a, T: Display> Probed<&'a T> {
    pub fn view_display(self) -> Option<&'a dyn Display> {
        Some(self.0)
    }
}

pub trait NoView: Sized {
    fn view_as_ref<X>(self) -> Option<X> {
        None
    }

    fn view_borrow<X>(self) -> Option<X> {
        None
    }

    fn view_debug<X>(self) -> Option<X> {
        None
    }

    fn view_display<X>(self) -> Option<X> {
        None
    }
}

impl<T> NoView for Probed<T> {}

impl<X: ?Sized + Sync> Probe<X> {
    pub const SYNC: bool = true;
}

/// An async point passes a view that comes from a bound only if the view is `Sync`, so that its future stays `Send`.
pub trait Shareable<const SYNC: bool> {
    type View: ?Sized;
    fn share(view: Option<&Self>) -> Option<&Self::View>;
}

impl<X: ?Sized> Shareable<true> for X {
    type View = X;

    fn share(view: Option<&X>) -> Option<&X> {
        view
    }
}

impl<X: ?Sized> Shareable<false> for X {
    type View = ();

    fn share(_: Option<&X>) -> Option<&()> {
        None
    }
}

/// A generic argument that can only be formatted.
pub struct Printed<'a, const DEBUG: bool, const DISPLAY: bool>(pub Option<&'a dyn Debug>, pub Option<&'a dyn Display>);

/// Like `Printed`, but formatted in advance, because an async point's future cannot hold a `&dyn Debug` and be `Send`.
pub struct Rendered<const DEBUG: bool, const DISPLAY: bool> {
    debug: String,
    pretty: String,
    display: String,
}

impl<const DEBUG: bool, const DISPLAY: bool> Printed<'_, DEBUG, DISPLAY> {
    pub fn render(self) -> Rendered<DEBUG, DISPLAY> {
        let (debug, pretty) = self.0.map(|value| (format!("{value:?}"), format!("{value:#?}"))).unwrap_or_default();
        Rendered { debug, pretty, display: self.1.map(ToString::to_string).unwrap_or_default() }
    }
}

impl<const DISPLAY: bool> Debug for Printed<'_, true, DISPLAY> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |value| value.fmt(f))
    }
}

impl<const DEBUG: bool> Display for Printed<'_, DEBUG, true> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.1.map_or(Ok(()), |value| value.fmt(f))
    }
}

impl<const DISPLAY: bool> Debug for Rendered<true, DISPLAY> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if f.alternate() { &self.pretty } else { &self.debug })
    }
}

impl<const DEBUG: bool> Display for Rendered<DEBUG, true> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.display)
    }
}
