//! Keeping a wrapper from waiting while it holds a hidden result that may not be `Send`.
//!
//! The point cannot store such a result during the wait, since its own future would then lose `Send`. So the wrapper
//! gets a token that is not `Send` either, and the compiler refuses a wrapper that holds it across an `.await`.

use std::marker::PhantomData;

use super::AsyncNext;
use crate::arguments::Hidden;
use crate::call::Call;
use crate::data::Probe;

/// Its name is the advice in the compiler's message.
#[derive(Debug)]
pub struct ResultThatTheHostMustBoundBySend(Hidden, PhantomData<*const ()>);

/// Converts between the result `R` that a point shows, and the one that its async wrappers get.
pub trait Token<const IS_LOCAL: bool>: Sized {
    type Lent;

    fn lend<'a>(next: AsyncNext<'a, Self>) -> AsyncNext<'a, Self::Lent>
    where
        Self: 'a;

    fn take_back(result: Self::Lent) -> Self;
}

impl<R> Token<false> for R {
    type Lent = R;

    #[inline(always)]
    fn lend<'a>(next: AsyncNext<'a, R>) -> AsyncNext<'a, R>
    where
        R: 'a,
    {
        next
    }

    #[inline(always)]
    fn take_back(result: R) -> R {
        result
    }
}

impl Token<true> for Hidden {
    type Lent = ResultThatTheHostMustBoundBySend;

    fn lend<'a>(next: AsyncNext<'a, Self>) -> AsyncNext<'a, Self::Lent>
    where
        Self: 'a,
    {
        next.map(local)
    }

    fn take_back(result: Self::Lent) -> Self {
        result.0
    }
}

impl<E> Token<true> for Result<Hidden, E> {
    type Lent = Result<ResultThatTheHostMustBoundBySend, E>;

    fn lend<'a>(next: AsyncNext<'a, Self>) -> AsyncNext<'a, Self::Lent>
    where
        Self: 'a,
    {
        next.map(|result| result.map(local))
    }

    fn take_back(result: Self::Lent) -> Self {
        result.map(|token| token.0)
    }
}

fn local(token: Hidden) -> ResultThatTheHostMustBoundBySend {
    ResultThatTheHostMustBoundBySend(token, PhantomData)
}

/// Refuses to run the wrappers of a point that cannot store its result, unless they were compiled not to need that.
///
/// The macro judges from the written bounds whether a result is `Send`, and is wrong for a type of the
/// host that is not `Send` although its parameters are.
pub(super) fn require_local_token(call: &Call) {
    assert!(
        call.meta().result.needs_local_token,
        "`{}` cannot have an async wrapper: its generic result is not `Send`, although its type parameters are",
        call.key()
    );
}

impl<R> Probe<R> {
    /// Gives `next` the type that the wrapper sees, and returns a probe of that type.
    #[inline(always)]
    pub fn lend<'a, const IS_LOCAL: bool>(self, next: AsyncNext<'a, R>) -> (AsyncNext<'a, R::Lent>, Probe<R::Lent>)
    where
        R: Token<IS_LOCAL>,
    {
        (R::lend(next), Probe::NEW)
    }

    #[inline(always)]
    pub fn take_back<const IS_LOCAL: bool>(self, result: Option<R::Lent>) -> Option<R>
    where
        R: Token<IS_LOCAL>,
    {
        Some(R::take_back(result?))
    }
}
