//! One call's way through a chain of sync extensions.

use std::mem;
use std::sync::OnceLock;

use super::hook::{EndHook, StartHook};
use super::observe::{self, Effect};
use super::{Lens, Reply, Verdict, step};
use crate::Call;
use crate::chain::{Plan, PlanRef, Site};
use crate::expansion::Meta;
use crate::provided::Carry;

/// The static behind a point.
pub struct Dispatcher<S: ?Sized + 'static, E: ?Sized + 'static> {
    pub site: Site,
    direct: OnceLock<Direct<S, E>>,
}

/// The linked plan as bare hooks. It exists only if none of them needs more than a call.
pub struct Direct<S: ?Sized + 'static, E: ?Sized + 'static> {
    start: Box<[&'static S]>,
    end: Box<[&'static E]>,
    keeps: u64,
}

pub enum Route<S: ?Sized + 'static, E: ?Sized + 'static> {
    Idle,
    Direct(&'static Direct<S, E>),
    General,
}

/// Held apart from the [`Run`], whose address every hook gets, so that it can stay in a register.
pub(super) type Shortcut<S, E> = Option<&'static Direct<S, E>>;

/// One call of a point that has extensions.
pub struct Run {
    /// `None` if the call has a [`Shortcut`].
    pub(super) plan: Option<PlanRef>,
    pub(super) call: Call,
}

impl<S: ?Sized, E: ?Sized> Dispatcher<S, E> {
    pub const fn new(meta: &'static Meta) -> Self {
        Self { site: Site::new(meta), direct: OnceLock::new() }
    }

    /// Calls `function` with this call's route.
    ///
    /// The macro marks `function` `#[inline(always)]`, so each copy keeps only its own route. The
    /// idle one folds to the bare body, and the others' stack frames stay out of its way.
    #[inline(always)]
    pub fn enter<R>(&'static self, function: impl FnOnce(Route<S, E>) -> R) -> R {
        #[inline(never)]
        fn outlined<F, T, R>(function: F, with: T, call: impl FnOnce(F, T) -> R) -> R {
            call(function, with)
        }

        if self.site.is_idle() {
            return function(Route::Idle);
        }
        std::hint::cold_path();
        match self.shortcut() {
            Some(direct) => outlined(function, direct, |function, direct| function(Route::Direct(direct))),
            None => outlined(function, (), |function, ()| function(Route::General)),
        }
    }

    #[inline(always)]
    pub fn route(&'static self) -> Route<S, E> {
        if self.site.is_idle() { Route::Idle } else { self.shortcut().map_or(Route::General, Route::Direct) }
    }

    #[inline(always)]
    fn shortcut(&'static self) -> Shortcut<S, E> {
        self.direct.get().filter(|_| self.site.has_only_linked() && !observe::spans_enabled())
    }

    #[inline(always)]
    pub fn begin(&'static self, route: Route<S, E>) -> (Shortcut<S, E>, Option<Run>) {
        let run = |plan| Run { plan, call: Call::new(&self.site) };
        match route {
            Route::Idle => (None, None),
            Route::Direct(direct) => (Some(direct), Some(run(None))),
            Route::General => (None, self.plan().map(Some).map(run)),
        }
    }

    /// Also prepares the shortcut, for the calls after this one.
    #[cold]
    fn plan(&'static self) -> Option<PlanRef> {
        let plan = Some(self.site.plan()).filter(|plan| !plan.is_empty())?;
        if let PlanRef::Linked(linked) = plan
            && self.direct.get().is_none()
            && needs_only_calls(linked)
        {
            self.direct.get_or_init(|| Direct {
                start: linked.start.iter().filter_map(|entry| entry.hook()).collect(),
                end: linked.end.iter().filter_map(|entry| entry.hook()).collect(),
                keeps: linked.keeps,
            });
        }
        Some(plan)
    }
}

fn needs_only_calls(linked: &Plan) -> bool {
    !linked.may_retry() && linked.start.iter().chain(&linked.end).all(|entry| !entry.is_async() && !entry.info.optional)
}

impl Run {
    /// False on a retry, when start extensions do not run again.
    #[inline(always)]
    pub fn is_starting(&self) -> bool {
        self.call.attempt == 0
    }

    #[inline]
    pub(super) fn parts(&mut self) -> (&Plan, &mut Call) {
        (self.plan.as_ref().expect("a call without a shortcut has a plan"), &mut self.call)
    }

    /// Whether an end extension needs a clone of the owned argument at `index`.
    #[inline(always)]
    pub fn keeps<S: ?Sized, E: ?Sized>(&mut self, shortcut: Shortcut<S, E>, index: u32) -> bool {
        shortcut.map_or_else(|| self.parts().0.keeps, |direct| direct.keeps) & (1 << index) != 0
    }

    /// Runs the start extensions, and returns the result if they skip the body.
    #[inline(always)]
    pub fn start<S, E: ?Sized, A, R>(&mut self, shortcut: Shortcut<S, E>, args: &mut A, lens: Lens<A, R>) -> Option<R>
    where
        S: ?Sized + StartHook<A, R>,
    {
        let Some(direct) = shortcut else { return start_general::<S, A, R>(self, args, lens) };
        run_start(&direct.start, &mut self.call, |hook, call| {
            let mut reply = Reply::Continue;
            hook(args, call, &mut reply);
            if let Reply::Continue = reply {
                // Saves moving it to where it would be checked for something to drop.
                mem::forget(reply);
                return Verdict::Continue;
            }
            std::hint::cold_path();
            reply.expect_now()
        })
    }

    /// Runs the end extensions, and returns whether to run the body again.
    #[inline(always)]
    pub fn end<S: ?Sized, E, A, R>(
        &mut self,
        shortcut: Shortcut<S, E>,
        args: &mut A,
        result: &mut R,
        lens: Lens<A, R>,
    ) -> bool
    where
        E: ?Sized + EndHook<A, R>,
    {
        let Some(direct) = shortcut else { return end_general::<E, A, R>(self, args, result, lens) };
        // With no retry on this route, its copy of the function has no loop.
        self.call.attempt = u32::from(!self.call.skipped);
        for hook in &direct.end {
            // A sync hook returns `None`, so forgetting it only saves the check for a future to drop.
            mem::forget(hook(args, &mut self.call, result));
        }
        false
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

pub(super) fn begin_end(call: &mut Call) {
    call.attempt = call.attempt.saturating_add(u32::from(!call.skipped));
}

#[inline(never)]
fn start_general<S: ?Sized + StartHook<A, R>, A, R>(run: &mut Run, args: &mut A, lens: Lens<A, R>) -> Option<R> {
    let (plan, call) = run.parts();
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
fn end_general<E: ?Sized + EndHook<A, R>, A, R>(run: &mut Run, args: &mut A, result: &mut R, lens: Lens<A, R>) -> bool {
    let (plan, call) = run.parts();
    begin_end(call);
    plan.end.iter().any(|entry| {
        let observation = lens.observe(plan, entry, call, args, Some(result));
        drop(step::end::<E, A, R>(entry, &observation, args, call, result, lens));
        lens.finish(observation, call.effect, call, args, Some(result));
        call.effect == Effect::Retried
    })
}

#[cold]
pub fn cannot_retry() -> ! {
    unreachable!("an extension that may retry compiles only where the point can")
}

/// Awaits a point's body with the values that its extensions provided.
#[inline(always)]
pub fn carry<F>(run: &Option<Run>, body: F) -> Carry<F> {
    Carry::body(run.as_ref().map_or(0, |run| run.call.provided_count()), body)
}
