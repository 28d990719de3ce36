//! One call's way through a chain of sync extensions.
//!
//! Whatever is generic here is compiled again for each point, std's adapters included. So it is
//! written with plain loops and matches, and hands all it can to functions that are not generic.

use std::mem;
use std::sync::{Arc, OnceLock};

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
pub struct Direct<S: ?Sized + 'static, E: ?Sized + 'static> {
    start: Hooks<S>,
    end: Hooks<E>,
    keeps: u64,
}

/// A list, since a `Vec` would bring dozens of functions to compile for each point.
type Hooks<H> = Option<&'static Link<H>>;

struct Link<H: ?Sized + 'static> {
    hook: &'static H,
    next: Hooks<H>,
}

fn link<H: ?Sized>(mut entries: &'static [Arc<Entry>]) -> Hooks<H> {
    let mut next = None;
    while let [earlier @ .., last] = entries {
        let Some(hook) = last.hook() else { unreachable!("a linked entry has its point's hook type") };
        (next, entries) = (Some(&*Box::leak(Box::new(Link { hook, next }))), earlier);
    }
    next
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
    /// The macro has `function` always inlined in a release build, so each copy keeps only its own route. The
    /// idle one folds to the bare body, and the others' stack frames stay out of its way.
    #[inline(always)]
    pub fn enter<R>(&'static self, function: impl FnOnce(Route<S, E>) -> R) -> R {
        if self.site.is_idle() {
            return function(Route::Idle);
        }
        std::hint::cold_path();
        match self.hooked_route() {
            Route::Direct(direct) => directly(function, direct),
            _ => generally(function),
        }
    }

    #[inline(always)]
    pub fn route(&'static self) -> Route<S, E> {
        if self.site.is_idle() { Route::Idle } else { self.hooked_route() }
    }

    #[inline(always)]
    fn hooked_route(&'static self) -> Route<S, E> {
        match self.direct.get() {
            Some(direct) if self.site.has_only_linked() && !observe::spans_enabled() => Route::Direct(direct),
            _ => Route::General,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn begin(&'static self, route: Route<S, E>) -> (Shortcut<S, E>, Option<Run>) {
        match route {
            Route::Idle => (None, None),
            Route::Direct(direct) => (Some(direct), Some(Run { plan: None, call: Call::new(&self.site) })),
            Route::General => (None, self.begin_general()),
        }
    }

    /// Also prepares the shortcut, for the calls after this one.
    #[inline(never)]
    fn begin_general(&'static self) -> Option<Run> {
        let run = Run::general(&self.site);
        if let Some(Run { plan: Some(PlanRef::Linked(plan)), .. }) = &run
            && plan.needs_only_calls
        {
            self.direct.get_or_init(|| Direct { start: link(&plan.start), end: link(&plan.end), keeps: plan.keeps });
        }
        run
    }
}

#[inline(never)]
fn directly<S: ?Sized, E: ?Sized, R>(function: impl FnOnce(Route<S, E>) -> R, direct: &'static Direct<S, E>) -> R {
    function(Route::Direct(direct))
}

#[inline(never)]
fn generally<S: ?Sized + 'static, E: ?Sized + 'static, R>(function: impl FnOnce(Route<S, E>) -> R) -> R {
    function(Route::General)
}

impl Run {
    fn general(site: &'static Site) -> Option<Self> {
        let plan = site.plan();
        (!plan.is_empty()).then(|| Self { plan: Some(plan), call: Call::new(site) })
    }

    /// False on a retry, unless the guards must judge again.
    #[inline(always)]
    pub fn is_starting(&self) -> bool {
        self.call.attempt == 0 || self.call.unjudged
    }

    #[inline]
    pub(super) fn parts(&mut self) -> (&Plan, &mut Call) {
        (self.plan.as_ref().expect("a call without a shortcut has a plan"), &mut self.call)
    }

    /// Whether an end extension needs a clone of the owned argument at `index`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keeps<S: ?Sized, E: ?Sized>(&mut self, shortcut: Shortcut<S, E>, index: u32) -> bool {
        let keeps = match shortcut {
            Some(direct) => direct.keeps,
            None => self.parts().0.keeps,
        };
        keeps & (1 << index) != 0
    }

    /// Runs the start extensions, and returns the result if they skip the body.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start<S, E: ?Sized, A, R>(&mut self, shortcut: Shortcut<S, E>, args: &mut A, lens: Lens<A, R>) -> Option<R>
    where
        S: ?Sized + StartHook<A, R>,
    {
        let Some(direct) = shortcut else { return start_general::<S, A, R>(self, args, lens) };
        let (mut next, mut early) = (direct.start, None);
        while let Some(link) = next {
            next = link.next;
            let mut reply = Reply::Continue;
            (link.hook)(args, &mut self.call, &mut reply);
            if let Reply::Continue = reply {
                // Saves moving it to where it would be checked for something to drop.
                mem::forget(reply);
                continue;
            }
            std::hint::cold_path();
            let verdict = reply.expect_now();
            if ends_start(verdict, &mut early, &mut self.call) {
                break;
            }
        }
        early
    }

    /// Runs the end extensions, and returns whether to run the body again.
    #[cfg_attr(not(debug_assertions), inline(always))]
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
        let mut next = direct.end;
        while let Some(link) = next {
            next = link.next;
            // A sync hook returns `None`, so forgetting it only saves the check for a future to drop.
            mem::forget((link.hook)(args, &mut self.call, result));
        }
        false
    }
}

/// Notes a start extension's verdict, and returns whether the later ones are skipped.
#[inline(always)]
fn ends_start<R>(verdict: Verdict<R>, early: &mut Option<R>, call: &mut Call) -> bool {
    let (result, is_failure) = match verdict {
        Verdict::Continue => return false,
        Verdict::Return(result) => (result, false),
        Verdict::Fail(result) => (result, true),
    };
    (*early, call.skipped) = (Some(result), true);
    is_failure
}

pub(super) fn begin_end(call: &mut Call) {
    call.attempt = call.attempt.saturating_add(u32::from(!call.skipped));
}

#[inline(never)]
fn start_general<S: ?Sized + StartHook<A, R>, A, R>(run: &mut Run, args: &mut A, lens: Lens<A, R>) -> Option<R> {
    let (plan, call) = run.parts();
    let mut early = None;
    for entry in plan.before_body(call) {
        let observation = lens.observe(plan, entry, call, args, None);
        let reply: Reply<'_, R> = step::start::<S, A, R>(entry, &observation, args, call, lens);
        let verdict = reply.expect_now();
        step::finish_start(observation, &verdict, args, call, lens);
        if ends_start(verdict, &mut early, call) {
            break;
        }
    }
    lens.keep_for_end(plan, args, call);
    early
}

#[inline(never)]
fn end_general<E: ?Sized + EndHook<A, R>, A, R>(run: &mut Run, args: &mut A, result: &mut R, lens: Lens<A, R>) -> bool {
    let (plan, call) = run.parts();
    begin_end(call);
    for entry in &plan.end {
        let observation = lens.observe(plan, entry, call, args, Some(result));
        drop(step::end::<E, A, R>(entry, &observation, args, call, result, lens));
        lens.finish(observation, call.effect, call, args, Some(result));
        if call.effect == Effect::Retried {
            return true;
        }
    }
    false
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
