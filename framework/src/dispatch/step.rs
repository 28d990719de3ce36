//! Running one extension of any kind.

use super::hook::{EndHook, StartHook};
use super::observe::{Effect, Observation};
use super::{Lens, Pending, Reply, Verdict};
use crate::Call;
use crate::chain::{Action, Entry};

pub(super) fn start<'c, S: ?Sized + StartHook<A, R>, A, R>(
    entry: &Entry,
    observation: &Observation<'_>,
    args: &'c mut A,
    call: &'c mut Call,
    lens: Lens<A, R>,
) -> Reply<'c, R> {
    let reply = observation.run(move || match entry.hook::<S>() {
        Some(hook) => {
            let mut reply = Reply::Continue;
            hook(args, call, &mut reply);
            reply
        }
        None => Reply::Now(lens.run_start(entry, args, call)),
    });
    reply.unwrap_or(Reply::Continue)
}

pub(super) fn finish_start<A, R>(
    observation: Observation<'_>,
    verdict: &Verdict<R>,
    args: &mut A,
    call: &mut Call,
    lens: Lens<A, R>,
) {
    let (effect, result) = match verdict {
        Verdict::Continue => (Effect::Continued, None),
        Verdict::Return(result) => (Effect::Returned, Some(result)),
        Verdict::Fail(result) => (Effect::Failed, Some(result)),
    };
    lens.finish(observation, effect, call, args, result);
}

pub(super) fn end<'c, E: ?Sized + EndHook<A, R>, A, R>(
    entry: &Entry,
    observation: &Observation<'_>,
    args: &'c mut A,
    call: &'c mut Call,
    result: &'c mut R,
    lens: Lens<A, R>,
) -> Pending<'c> {
    call.effect = Effect::Continued;
    call.unjudged |= matches!(entry.action, Action::Typed { writes: true, .. });
    observation.run(move || match entry.hook::<E>() {
        Some(hook) => hook(args, call, result),
        None => {
            lens.run_end(entry, args, call, result);
            None
        }
    })?
}
