//! What each type that an extension may return does to the call.

use std::marker::PhantomData;

use super::Probe;
use crate::chain::Plan;
use crate::dispatch::{Effect, Verdict};
use crate::{Call, End, Start};

/// Names `!`, which a closure that only panics returns.
pub trait Diverges {
    type Never;
}

impl<T> Diverges for fn() -> T {
    type Never = T;
}

type Never = <fn() -> ! as Diverges>::Never;

#[diagnostic::on_unimplemented(
    message = "this extension fails with `{Self}`, but its point fails with `{E}`",
    label = "the error types differ",
    note = "return `Result<_, {E}>`, and convert other errors inside the extension, with `?` or `map_err`"
)]
pub trait SameError<E> {
    fn same(self) -> E;
}

#[diagnostic::do_not_recommend]
impl<E> SameError<E> for E {
    #[inline(always)]
    fn same(self) -> E {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "a start extension cannot return `{Self}` on a point that returns `{R}`",
    label = "does not fit the point",
    note = "it may return `()` or `Start<R>`, where `R` is the point's result",
    note = "if that is a `Result<T, E>`, also `Result<(), E>` or `Result<Start<T>, E>`",
    note = "if the result is `Hidden`, by `hide` or because it is generic, only `()`"
)]
pub trait StartOutcome<R> {
    fn verdict(self) -> Verdict<R>;
}

#[diagnostic::do_not_recommend]
impl<R> StartOutcome<R> for () {
    #[inline(always)]
    fn verdict(self) -> Verdict<R> {
        Verdict::Continue
    }
}

#[diagnostic::do_not_recommend]
impl<R> StartOutcome<R> for Never {
    fn verdict(self) -> Verdict<R> {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<R> StartOutcome<R> for Start<R> {
    #[inline(always)]
    fn verdict(self) -> Verdict<R> {
        match self {
            Start::Continue => Verdict::Continue,
            Start::Return(result) => Verdict::Return(result),
        }
    }
}

impl<T, E, Own: SameError<E>> StartOutcome<Result<T, E>> for Result<(), Own> {
    #[inline(always)]
    fn verdict(self) -> Verdict<Result<T, E>> {
        self.map(|()| Start::<T>::Continue).verdict()
    }
}

impl<T, E, Own: SameError<E>> StartOutcome<Result<T, E>> for Result<Start<T>, Own> {
    #[inline(always)]
    fn verdict(self) -> Verdict<Result<T, E>> {
        match self {
            Ok(Start::Continue) => Verdict::Continue,
            Ok(Start::Return(value)) => Verdict::Return(Ok(value)),
            Err(error) => Verdict::Fail(Err(error.same())),
        }
    }
}

impl<R> Probe<R> {
    /// A method, so that `R` is known first and a misfit gets the trait's message.
    #[inline(always)]
    pub fn verdict<O: StartOutcome<R>>(self, outcome: O) -> Verdict<R> {
        outcome.verdict()
    }
}

pub struct GoesOn;
pub struct MayRetry;

#[diagnostic::on_unimplemented(
    message = "an end extension cannot return `{Self}` on a point that returns `{R}`",
    label = "does not fit the point",
    note = "it may return `()` or `End`; to change the result, take `result: &mut _`",
    note = "if the point returns a `Result<T, E>`, also `Result<(), E>` or `Result<End, E>`"
)]
pub trait EndOutcome<R> {
    type Kind;
    fn apply(self, result: &mut R) -> Effect;
}

#[diagnostic::do_not_recommend]
impl<R> EndOutcome<R> for () {
    type Kind = GoesOn;

    #[inline(always)]
    fn apply(self, _: &mut R) -> Effect {
        Effect::Continued
    }
}

#[diagnostic::do_not_recommend]
impl<R> EndOutcome<R> for Never {
    type Kind = GoesOn;

    fn apply(self, _: &mut R) -> Effect {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<R> EndOutcome<R> for End {
    type Kind = MayRetry;

    #[inline(always)]
    fn apply(self, _: &mut R) -> Effect {
        match self {
            End::Continue => Effect::Continued,
            End::Retry => Effect::Retried,
        }
    }
}

impl<T, E, Own: SameError<E>> EndOutcome<Result<T, E>> for Result<(), Own> {
    type Kind = GoesOn;

    #[inline(always)]
    fn apply(self, result: &mut Result<T, E>) -> Effect {
        self.map(|()| End::Continue).apply(result)
    }
}

impl<T, E, Own: SameError<E>> EndOutcome<Result<T, E>> for Result<End, Own> {
    type Kind = MayRetry;

    #[inline(always)]
    fn apply(self, result: &mut Result<T, E>) -> Effect {
        match self {
            Ok(end) => end.apply(result),
            Err(error) => {
                *result = Err(error.same());
                Effect::Failed
            }
        }
    }
}

/// Carries the kind of an end extension's return type out of the closure that calls it.
pub struct Steering<Kind>(PhantomData<fn() -> Kind>);

impl<Kind> Clone for Steering<Kind> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Kind> Copy for Steering<Kind> {}

impl<Kind> Steering<Kind> {
    pub const INFER: Self = Self(PhantomData);

    #[inline(always)]
    pub fn apply<R, O: EndOutcome<R, Kind = Kind>>(self, call: &mut Call, result: &mut R, outcome: O) {
        match outcome.apply(result) {
            Effect::Continued => {}
            Effect::Retried if call.skipped => {}
            effect => call.effect = effect,
        }
    }

    /// The arguments to clone before the body: for a retry, all of them.
    pub fn keeps<const CAN_RETRY: bool>(self, asked: u64) -> u64
    where
        Kind: Permitted<CAN_RETRY>,
    {
        asked | Kind::KEEPS
    }
}

#[diagnostic::on_unimplemented(
    message = "this extension returns `End`, but its point cannot be retried",
    label = "return `()` or `Result<(), _>` instead",
    note = "a retry needs every owned argument to be visible and `Clone`",
    note = "and no `&mut` argument may have a named lifetime or be borrowed by the result"
)]
pub trait Permitted<const CAN_RETRY: bool> {
    const KEEPS: u64;
}

#[diagnostic::do_not_recommend]
impl<const CAN_RETRY: bool> Permitted<CAN_RETRY> for GoesOn {
    const KEEPS: u64 = 0;
}

#[diagnostic::do_not_recommend]
impl Permitted<true> for MayRetry {
    const KEEPS: u64 = Plan::KEEPS_FOR_RETRY;
}
