//! One call's way through a chain of sync extensions.

use std::sync::OnceLock;

use super::hook::{EndHook, StartHook};
use super::observe::{self, Effect};
use super::{Lens, Reply, Verdict, step};
use crate::Call;
use crate::chain::{Entry, Plan, PlanRef, Site};
use crate::expansion::Meta;
use crate::provided::Carry;

/// The static behind a point.
pub struct Dispatcher<S: ?Sized + 'static, E: ?Sized + 'static> {
    pub site: Site,
    direct: OnceLock<Direct<S, E>>,
}

/// The linked plan as bare hooks. It exists only if none of them needs more than a call.
pub(super) struct Direct<S: ?Sized + 'static, E: ?Sized + 'static> {
    start: Box<[&'static S]>,
    end: Box<[&'static E]>,
    keeps: u64,
}

pub(super) enum Chain<S: ?Sized + 'static, E: ?Sized + 'static> {
    Direct(&'static Direct<S, E>),
    General(PlanRef),
}

/// One call of a point that has extensions.
pub struct Run<S: ?Sized + 'static, E: ?Sized + 'static> {
    pub(super) chain: Chain<S, E>,
    pub(super) call: Call,
}

impl<S: ?Sized, E: ?Sized> Dispatcher<S, E> {
    pub const fn new(meta: &'static Meta) -> Self {
        Self { site: Site::new(meta), direct: OnceLock::new() }
    }

    /// Calls `function` with whether the point may have extensions.
    ///
    /// The macro marks `function` `#[inline(always)]`, so the idle copy folds to the bare body and
    /// the other one's registers and stack frame stay out of its way.
    #[inline(always)]
    pub fn enter<R>(&self, function: impl FnOnce(bool) -> R) -> R {
        #[inline(never)]
        fn outlined<R>(function: impl FnOnce() -> R) -> R {
            function()
        }

        if self.site.is_idle() {
            function(false)
        } else {
            std::hint::cold_path();
            outlined(move || function(true))
        }
    }

    #[inline(always)]
    pub fn is_active(&self) -> bool {
        !self.site.is_idle()
    }

    #[inline(always)]
    pub fn begin(&'static self, active: bool) -> Option<Run<S, E>> {
        if !active {
            return None;
        }
        let chain = match self.direct.get() {
            Some(direct) if self.site.has_only_linked() && !observe::spans_enabled() => Chain::Direct(direct),
            _ => self.choose_chain()?,
        };
        Some(Run { chain, call: Call::new(&self.site) })
    }

    #[cold]
    fn choose_chain(&'static self) -> Option<Chain<S, E>> {
        match self.site.plan() {
            plan if plan.is_empty() => None,
            PlanRef::Linked(plan) if needs_only_calls(plan) => {
                Some(Chain::Direct(self.direct.get_or_init(|| Direct {
                    start: plan.start.iter().filter_map(|entry| entry.hook()).collect(),
                    end: plan.end.iter().filter_map(|entry| entry.hook()).collect(),
                    keeps: plan.keeps,
                })))
            }
            plan => Some(Chain::General(plan)),
        }
    }
}

fn needs_only_calls(linked: &Plan) -> bool {
    let plain = |entry: &Entry| !entry.is_async() && !entry.info.optional;
    !observe::spans_enabled() && linked.start.iter().chain(&linked.end).all(|entry| plain(entry))
}

impl<S: ?Sized, E: ?Sized> Run<S, E> {
    /// False on a retry, when start extensions do not run again.
    #[inline(always)]
    pub fn is_starting(&self) -> bool {
        self.call.attempt == 0
    }

    /// Whether an end extension needs a clone of the owned argument at `index`.
    #[inline(always)]
    pub fn keeps(&self, index: u32) -> bool {
        let keeps = match &self.chain {
            Chain::Direct(direct) => direct.keeps,
            Chain::General(plan) => plan.keeps,
        };
        keeps & (1 << index) != 0
    }

    /// Runs the start extensions, and returns the result if they skip the body.
    #[inline(always)]
    pub fn start<A, R>(&mut self, args: &mut A, lens: Lens<A, R>) -> Option<R>
    where
        S: StartHook<A, R>,
    {
        let call = &mut self.call;
        match &self.chain {
            Chain::Direct(direct) => {
                run_start(&direct.start, call, |hook, call| step::call_start(*hook, args, call).expect_now())
            }
            Chain::General(plan) => start_general::<S, A, R>(plan, args, call, lens),
        }
    }

    /// Runs the end extensions, and returns whether to run the body again.
    #[inline(always)]
    pub fn end<A, R>(&mut self, args: &mut A, result: &mut R, lens: Lens<A, R>) -> bool
    where
        E: EndHook<A, R>,
    {
        let call = &mut self.call;
        match &self.chain {
            Chain::Direct(direct) => run_end(&direct.end, call, |hook, call| {
                // A sync hook returns `None`; forgetting it saves the check for a future to drop.
                std::mem::forget(hook(args, call, result));
            }),
            Chain::General(plan) => end_general::<E, A, R>(plan, args, call, result, lens),
        }
    }
}

#[inline(always)]
fn run_start<T, R>(steps: &[T], call: &mut Call, mut run: impl FnMut(&T, &mut Call) -> Verdict<R>) -> Option<R> {
    let mut early = None;
    for step in steps {
        match run(step, call) {
            Verdict::Continue => {}
            Verdict::Return(result) => {
                call.skipped = true;
                early = Some(result);
            }
            Verdict::Fail(result) => {
                call.skipped = true;
                return Some(result);
            }
        }
    }
    early
}

#[inline(always)]
fn run_end<T>(steps: &[T], call: &mut Call, mut run: impl FnMut(&T, &mut Call)) -> bool {
    begin_end(call);
    for step in steps {
        run(step, call);
        if call.effect == Effect::Retried {
            return true;
        }
    }
    false
}

#[inline(always)]
pub(super) fn begin_end(call: &mut Call) {
    call.attempt = call.attempt.saturating_add(u32::from(!call.skipped));
    call.effect = Effect::Continued;
}

#[inline(never)]
fn start_general<S: ?Sized + StartHook<A, R>, A, R>(
    plan: &Plan,
    args: &mut A,
    call: &mut Call,
    lens: Lens<A, R>,
) -> Option<R> {
    let early = run_start(&plan.start, call, |entry, call| {
        let observation = lens.observe(plan, entry, call, args, None);
        let reply: Reply<'_, R> = step::start::<S, A, R>(entry, &observation, args, call, lens);
        let verdict = reply.expect_now();
        step::finish_start(observation, &verdict, args, call, lens);
        verdict
    });
    lens.keep_for_end(plan, args, call);
    early
}

#[inline(never)]
fn end_general<E: ?Sized + EndHook<A, R>, A, R>(
    plan: &Plan,
    args: &mut A,
    call: &mut Call,
    result: &mut R,
    lens: Lens<A, R>,
) -> bool {
    run_end(&plan.end, call, |entry, call| {
        let observation = lens.observe(plan, entry, call, args, Some(result));
        drop(step::end::<E, A, R>(entry, &observation, args, call, result, lens));
        lens.finish(observation, call.effect, call, args, Some(result));
    })
}

#[cold]
pub fn cannot_retry() -> ! {
    unreachable!("an extension that may retry compiles only where the point can")
}

/// Awaits a point's body with the values that its extensions provided.
#[inline(always)]
pub fn carry<S: ?Sized, E: ?Sized, F>(run: &Option<Run<S, E>>, body: F) -> Carry<F> {
    Carry::body(run.as_ref().map_or(0, |run| run.call.provided_count()), body)
}
