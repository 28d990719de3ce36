//! One call's way through a chain that has async extensions.
//!
//! A point's future must stay `Send` even if its result is not, so no variable of type `R` may be
//! in scope at an `.await` here or in the macro's output. A result waits as a `P`; see [`Parking`].

use std::convert::Infallible;
use std::ops::ControlFlow;

use super::hook::{EndHook, StartHook};
use super::observe::Effect;
use super::run::{Shortcut, begin_end};
use super::{Lens, Reply, Run, Verdict, step};
use crate::provided::Carry;

/// Turns a result into the part of it, `P`, that is `Send`, and back.
pub struct Parking<R, P> {
    park: fn(R) -> Result<P, R>,
    unpark: fn(P) -> R,
    lend: fn(&mut P) -> Option<&mut R>,
}

impl<R> Parking<R, R> {
    pub(crate) const WHOLE: Self = Self { park: Ok, unpark: |result| result, lend: |result| Some(result) };
}

impl<T, E> Parking<Result<T, E>, T> {
    pub(crate) const SUCCESS: Self = Self { park: |result| result.map_err(Err), unpark: Ok, lend: |_| None };
}

impl<R> Parking<R, Infallible> {
    pub(crate) const NOTHING: Self = Self { park: Err, unpark: |never| match never {}, lend: |_| None };
}

impl<R, P> Parking<R, P> {
    fn whole<'p>(&self, parked: &'p mut P) -> &'p mut R {
        (self.lend)(parked).expect(SEND_RESULT)
    }
}

const SEND_RESULT: &str = "an async end extension compiles only where the result is `Send`";

impl Run {
    #[inline(always)]
    pub fn awaits_at_start(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.awaits_at_start)
    }

    /// [`start`](Self::start), for when [`awaits_at_start`](Self::awaits_at_start).
    pub async fn start_async<S, E: ?Sized, A, R, P>(
        &mut self,
        _: Shortcut<S, E>,
        args: &mut A,
        lens: Lens<A, R>,
        parking: Parking<R, P>,
    ) -> Option<R>
    where
        S: ?Sized + StartHook<A, R>,
    {
        let (plan, call) = self.parts();
        let mut early = None;
        for entry in plan.before_body(call) {
            let observation = lens.observe(plan, entry, call, args, None);
            let provided = call.provided_count();
            let verdict = 'verdict: {
                if let Some(answer) = lens.ask(entry, args, call, None) {
                    let answered = Carry::body(provided, std::pin::pin!(answer)).await;
                    break 'verdict lens.conclude_start(entry, answered, args, call);
                }
                let rest = match step::start::<S, A, R>(entry, &observation, args, call, lens) {
                    Reply::Continue => break 'verdict Verdict::Continue,
                    Reply::Now(verdict) => break 'verdict verdict,
                    Reply::Later(rest) => rest,
                };
                observation.await_rest(provided, rest).await.unwrap_or(Verdict::Continue)
            };
            step::finish_start(observation, &verdict, args, call, lens);
            let last_word = match verdict {
                Verdict::Continue => continue,
                Verdict::Fail(result) => Some(result),
                // Only a returned error can fail to park, and it bypasses no guard by ending the chain.
                Verdict::Return(result) => (parking.park)(result).map(|parked| early = Some(parked)).err(),
            };
            call.skipped = true;
            if last_word.is_some() {
                lens.keep_for_end(plan, args, call);
                return last_word;
            }
        }
        lens.keep_for_end(plan, args, call);
        early.map(parking.unpark)
    }

    /// Breaks with the final result if the end chain is sync and wants no retry. Otherwise it gives
    /// what [`end_async`](Self::end_async) takes, which is `None` for a retry.
    #[inline(always)]
    pub fn end_or_park<S: ?Sized, E, A, R, P>(
        &mut self,
        shortcut: Shortcut<S, E>,
        args: &mut A,
        mut result: R,
        lens: Lens<A, R>,
        parking: Parking<R, P>,
    ) -> ControlFlow<R, Option<P>>
    where
        E: ?Sized + EndHook<A, R>,
    {
        if self.plan.as_ref().is_some_and(|plan| plan.awaits_at_end) {
            ControlFlow::Continue(Some((parking.park)(result).ok().expect(SEND_RESULT)))
        } else if self.end(shortcut, args, &mut result, lens) {
            ControlFlow::Continue(None)
        } else {
            ControlFlow::Break(result)
        }
    }

    /// Returns the final result, or `None` to run the body again.
    pub async fn end_async<S: ?Sized, E, A, R, P>(
        &mut self,
        _: Shortcut<S, E>,
        args: &mut A,
        parked: Option<P>,
        lens: Lens<A, R>,
        parking: Parking<R, P>,
    ) -> Option<R>
    where
        E: ?Sized + EndHook<A, R>,
    {
        let mut parked = parked?;
        let (plan, call) = self.parts();
        begin_end(call);
        for entry in &plan.end {
            let observation = lens.observe(plan, entry, call, args, (parking.lend)(&mut parked).as_deref());
            let provided = call.provided_count();
            let answer = lens.ask(entry, args, call, (parking.lend)(&mut parked).as_deref());
            if let Some(answer) = answer {
                let answered = Carry::body(provided, std::pin::pin!(answer)).await;
                lens.conclude_end(entry, answered, args, call, parking.whole(&mut parked));
            } else {
                let rest = step::end::<E, A, R>(entry, &observation, args, call, parking.whole(&mut parked), lens);
                if let Some(rest) = { rest } {
                    observation.await_rest(provided, rest).await;
                }
            }
            lens.finish(observation, call.effect, call, args, (parking.lend)(&mut parked).as_deref());
            if call.effect == Effect::Retried {
                return None;
            }
        }
        Some((parking.unpark)(parked))
    }
}
