//! The shape of a typed hook.

use std::pin::Pin;

use crate::Call;
use crate::expansion::Probe;

pub(super) type BoxFuture<'c, T> = Pin<Box<dyn Future<Output = T> + Send + 'c>>;

/// The rest of an async end extension.
pub type Pending<'c> = Option<BoxFuture<'c, ()>>;

/// What a start extension decided.
pub enum Verdict<R> {
    Continue,
    Return(R),
    Fail(R),
}

/// Where a start hook leaves its verdict. It is a parameter because a return type could not name
/// the lifetimes that `R` hides.
pub enum Reply<'c, R: 'c> {
    Continue,
    Now(Verdict<R>),
    Later(BoxFuture<'c, Verdict<R>>),
}

impl<'c, R> Reply<'c, R> {
    #[inline(always)]
    pub fn returns(&self) -> Probe<R> {
        Probe::NEW
    }

    #[inline(always)]
    pub fn now(&mut self, verdict: Verdict<R>) {
        if !matches!(verdict, Verdict::Continue) {
            *self = Self::Now(verdict);
        }
    }

    pub fn later(&mut self, verdict: impl Future<Output = Verdict<R>> + Send + 'c) {
        *self = Self::Later(Box::pin(verdict));
    }

    #[inline(always)]
    pub(super) fn expect_now(self) -> Verdict<R> {
        match self {
            Self::Continue => Verdict::Continue,
            Self::Now(verdict) => verdict,
            Self::Later(_) => unreachable!("a chain with an async extension is awaited"),
        }
    }
}

pub trait StartHook<A, R>: for<'c> Fn(&'c mut A, &'c mut Call, &mut Reply<'c, R>) + 'static {}

impl<A, R, H> StartHook<A, R> for H where H: ?Sized + for<'c> Fn(&'c mut A, &'c mut Call, &mut Reply<'c, R>) + 'static {}

pub trait EndHook<A, R>: for<'c> Fn(&'c mut A, &'c mut Call, &'c mut R) -> Pending<'c> + 'static {}

impl<A, R, H> EndHook<A, R> for H where
    H: ?Sized + for<'c> Fn(&'c mut A, &'c mut Call, &'c mut R) -> Pending<'c> + 'static
{
}
