//! What a hook is given, and how it passes to and from a plan, which does not know its type.

use std::any::Any;
use std::mem::{self, ManuallyDrop};
use std::pin::Pin;
use std::sync::Mutex;

use super::PointRef;
use crate::call::{Call, Position};
use crate::chain::{Made, Site, Wiring};
use crate::data::{Probe, ruled_out, take};

/// Where a hook finds and leaves the result. It is two pointers, so it is passed in registers.
pub struct Slot<'c, 's, R: 'c> {
    pub result: &'s mut Option<R>,
    /// The extra state that an async hook or a wrapper needs.
    pub(crate) later: Option<&'s mut Later<'c, R>>,
}

impl<'c, 's, R> Slot<'c, 's, R> {
    #[inline(always)]
    pub fn of(result: &'s mut Option<R>) -> Self {
        Self { result, later: None }
    }

    #[inline(always)]
    pub fn returns(&self) -> Probe<R> {
        Probe::NEW
    }

    pub fn later(self) -> &'s mut Later<'c, R> {
        take(self.later)
    }
}

/// The future of a running async extension. Its output is the call's new result, if the extension gives one.
pub type Rest<'c, R> = Pin<Box<dyn Future<Output = Option<R>> + Send + 'c>>;

/// The extra state for a hook that is async or a wrapper. An async hook leaves its future here and does not return it,
/// since a return type could not name the lifetimes that `R` hides.
pub enum Later<'c, R: 'c> {
    Awaited { result: Option<&'c mut R>, rest: Option<Rest<'c, R>> },
    Wrapping { body: &'c mut dyn Once<R> },
    WrappingAsync { handoff: &'c Mutex<Option<R>>, rest: Option<Rest<'c, R>> },
}

impl<'c, R> Later<'c, R> {
    pub fn result(&mut self) -> &'c mut R {
        if let Self::Awaited { result, .. } = self { take(result.take()) } else { ruled_out() }
    }

    pub fn set(&mut self, rest: impl Future<Output = Option<R>> + Send + 'c) {
        *self = Self::Awaited { result: None, rest: Some(Box::pin(rest)) };
    }

    /// Calls an async hook, through `call`, for its future.
    #[inline(always)]
    pub(crate) fn filled_by(self, call: impl FnOnce(Slot<'c, '_, R>)) -> Rest<'c, R> {
        // A hook stores its future as its last action, so there is nothing to drop if it panics.
        let mut later = ManuallyDrop::new(self);
        let mut unused = ManuallyDrop::new(None);
        call(Slot { result: &mut unused, later: Some(&mut later) });
        if let Self::Awaited { rest, .. } | Self::WrappingAsync { rest, .. } = &mut *later {
            take(rest.take())
        } else {
            ruled_out()
        }
    }
}

/// A `FnOnce` that can be called through a reference.
pub trait Once<R> {
    fn run(&mut self) -> R;
}

impl<R, F: FnOnce() -> R> Once<R> for Option<F> {
    #[expect(clippy::mem_replace_option_with_none, reason = "it is one function fewer to compile for each point")]
    fn run(&mut self) -> R {
        if let Some(function) = mem::replace(self, None) { function() } else { ruled_out() }
    }
}

/// An extension's closure, once its point has given it the type `H`.
pub struct Hook<H: ?Sized> {
    site: fn() -> &'static Site,
    pub function: Box<H>,
    pub may_retry: bool,
}

impl<H: ?Sized + Send + Sync> PointRef<H> {
    #[inline(always)]
    pub fn copy(&self) -> Self {
        Self { ..*self }
    }

    /// Takes the hook that a new one is to call in its turn.
    #[inline]
    #[expect(clippy::mem_replace_option_with_none, reason = "it is one function fewer to compile for each point")]
    pub fn next(&self, wiring: &mut Wiring) -> Option<Box<H>> {
        let Some(next) = &mut wiring.next else { return None };
        let Some(next) = <dyn Any>::downcast_mut(&mut **next) else { ruled_out() };
        mem::replace(next, None)
    }

    #[inline(always)]
    pub fn hook(&self, function: Box<H>) -> Hook<H> {
        Hook { site: self.site, function, may_retry: false }
    }

    /// Downcasts the hook of another file of a fusion, which cannot name its type. An optimised build reduces this to
    /// the closure itself.
    #[inline(always)]
    pub fn like(&self, other: impl Any) -> Box<H> {
        match (&mut Some(other) as &mut dyn Any).downcast_mut::<Option<Hook<H>>>().and_then(Option::take) {
            Some(other) => other.function,
            None => unreachable!("the files of one folder extend one point"),
        }
    }
}

/// Lets a file in a tree return its `Hook` as `impl Erase`, since the file cannot name its point's hook type.
pub trait Erase: Any {
    fn erase(self) -> Made;
}

impl<H: ?Sized + Send + Sync + 'static> Erase for Hook<H> {
    #[inline]
    fn erase(self) -> Made {
        Made { site: self.site, may_retry: self.may_retry, hook: Box::new(Some(self.function)) }
    }
}

/// Where the call goes after the current hook and those that it calls.
#[inline(always)]
pub fn next_due(call: &Call) -> Position {
    call.cursor.next
}

#[inline(always)]
pub fn is_still_due(call: &Call, position: Position) -> bool {
    call.cursor.next == position
}
