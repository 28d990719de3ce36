//! What each type that an extension may return does to the call.

use crate::call::Call;
use crate::data::{Effect, End, Probe, Role, Start};

/// What an extension decided, and the call's new result if it gave one.
pub struct Verdict<R>(Effect, Option<R>);

impl<R> Verdict<R> {
    const CONTINUE: Self = Self(Effect::Continued, None);

    /// Follows the verdict of an async extension, and returns the new result if there is one.
    #[inline(always)]
    pub fn note(self, role: Role, call: &mut Call) -> Option<R> {
        call.cursor.presume(Effect::Continued);
        call.note(role, self.0);
        self.1
    }

    /// Follows the verdict of a sync extension.
    #[inline(always)]
    pub fn give(self, role: Role, call: &mut Call, result: &mut Option<R>) {
        call.note(role, self.0);
        if let Some(new) = self.1 {
            *result = Some(new);
        }
    }
}

fn failed<T, E>(error: impl SameError<E>) -> Verdict<Result<T, E>> {
    Verdict(Effect::Failed, Some(Err(error.same())))
}

/// Makes the guards run again on a retry. The hook of an end extension that takes an argument as `&mut` calls this
/// before the extension, so that it counts even if the extension panics.
#[inline]
pub fn may_change_arguments(call: &mut Call) {
    call.cursor.unjudged = true;
}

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
    fn same(self) -> E {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "a start extension cannot return `{Self}` on a point that returns `{R}`",
    label = "does not fit the point",
    note = "it may return `()` or `Start<R>`, where `R` is the point's result",
    note = "if that is a `Result<T, E>`, also `Result<(), E>` or `Result<Start<T>, E>`",
    note = "`Hidden` stands for what is hidden, by `hide` or because it is generic: no extension can return one"
)]
pub trait StartOutcome<R> {
    fn verdict(self) -> Verdict<R>;
}

#[diagnostic::do_not_recommend]
impl<R> StartOutcome<R> for () {
    fn verdict(self) -> Verdict<R> {
        Verdict::CONTINUE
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
    fn verdict(self) -> Verdict<R> {
        if let Start::Return(result) = self { Verdict(Effect::Returned, Some(result)) } else { Verdict::CONTINUE }
    }
}

impl<T, E, Own: SameError<E>> StartOutcome<Result<T, E>> for Result<(), Own> {
    fn verdict(self) -> Verdict<Result<T, E>> {
        if let Err(error) = self { failed(error) } else { Verdict::CONTINUE }
    }
}

impl<T, E, Own: SameError<E>> StartOutcome<Result<T, E>> for Result<Start<T>, Own> {
    fn verdict(self) -> Verdict<Result<T, E>> {
        match self {
            Ok(Start::Continue) => Verdict::CONTINUE,
            Ok(Start::Return(value)) => Verdict(Effect::Returned, Some(Ok(value))),
            Err(error) => failed(error),
        }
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
    fn verdict(self) -> Verdict<R>;
}

#[diagnostic::do_not_recommend]
impl<R> EndOutcome<R> for () {
    type Kind = GoesOn;

    fn verdict(self) -> Verdict<R> {
        Verdict::CONTINUE
    }
}

#[diagnostic::do_not_recommend]
impl<R> EndOutcome<R> for Never {
    type Kind = GoesOn;

    fn verdict(self) -> Verdict<R> {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<R> EndOutcome<R> for End {
    type Kind = MayRetry;

    fn verdict(self) -> Verdict<R> {
        if self == End::Retry { Verdict(Effect::Retried, None) } else { Verdict::CONTINUE }
    }
}

impl<T, E, Own: SameError<E>> EndOutcome<Result<T, E>> for Result<(), Own> {
    type Kind = GoesOn;

    fn verdict(self) -> Verdict<Result<T, E>> {
        StartOutcome::verdict(self)
    }
}

impl<T, E, Own: SameError<E>> EndOutcome<Result<T, E>> for Result<End, Own> {
    type Kind = MayRetry;

    fn verdict(self) -> Verdict<Result<T, E>> {
        self.map_or_else(failed, EndOutcome::verdict)
    }
}

/// These are methods, so that rustc infers the result's type first and reports a mismatch with the trait's message.
impl<T> Probe<T> {
    pub fn verdict<O: StartOutcome<T>>(self, outcome: O) -> Verdict<T> {
        outcome.verdict()
    }

    /// Like `verdict`, at end. This probe's `T` is inferred as `GoesOn` or `MayRetry`, which carries that fact out of
    /// the closure that calls the extension.
    pub fn steer<R, O: EndOutcome<R, Kind = T>>(self, _: Probe<R>, outcome: O) -> Verdict<R> {
        outcome.verdict()
    }

    pub fn may_retry<const CAN_RETRY: bool>(self) -> bool
    where
        T: Permitted<CAN_RETRY>,
    {
        T::MAY_RETRY
    }

    /// Takes a wrapper's result, so that a result of the wrong type is reported as a plain type mismatch.
    pub fn answer(self, result: T) -> Option<T> {
        Some(result)
    }
}

#[diagnostic::on_unimplemented(
    message = "this extension returns `End`, but its point cannot be retried",
    label = "return `()` or `Result<(), _>` instead",
    note = "a retry needs every owned argument to be visible and `Clone`",
    note = "and no `&mut` argument may have a named lifetime or be borrowed by the result"
)]
pub trait Permitted<const CAN_RETRY: bool> {
    const MAY_RETRY: bool;
}

#[diagnostic::do_not_recommend]
impl<const CAN_RETRY: bool> Permitted<CAN_RETRY> for GoesOn {
    const MAY_RETRY: bool = false;
}

#[diagnostic::do_not_recommend]
impl Permitted<true> for MayRetry {
    const MAY_RETRY: bool = true;
}
