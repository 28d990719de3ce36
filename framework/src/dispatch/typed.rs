//! The part of dispatch that knows a point's types, and so is compiled for each point.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use super::run::{Frame, Mode, Run, Running};
use super::waiting::Later;
use crate::chain::{Plan, Site};
use crate::expansion::{Meta, PointRef, Probe};
use crate::{Call, Phase};

/// Where a hook finds and leaves the result. It is two pointers, so it is passed in registers.
pub struct Slot<'c, 's, R: 'c> {
    pub result: &'s mut Option<R>,
    /// The extra state that an async hook or a wrapper needs.
    pub(crate) later: Option<&'s mut Later<'c, R>>,
}

impl<'s, R> Slot<'_, 's, R> {
    #[inline(always)]
    pub fn of(result: &'s mut Option<R>) -> Self {
        Self { result, later: None }
    }

    #[inline(always)]
    pub fn returns(&self) -> Probe<R> {
        Probe::NEW
    }
}

/// The latest result, on its way to the engine. It has no destructor, so rustc can tell that it is not held across an
/// `.await`.
pub struct Newest<R>(pub(super) ManuallyDrop<Option<R>>);

impl<R> Newest<R> {
    pub const NONE: Self = Self(ManuallyDrop::new(None));

    #[inline(always)]
    pub fn of(result: R) -> Self {
        Self(ManuallyDrop::new(Some(result)))
    }

    pub fn so_far(result: Option<R>) -> Self {
        Self(ManuallyDrop::new(result))
    }
}

/// The static behind a point.
pub struct Dispatcher<H: ?Sized + 'static> {
    pub site: Site,
    /// The first link of the [`Shortcut`] for the start and end phases. `ManuallyDrop` saves compiling a destructor
    /// that never runs.
    first: ManuallyDrop<[OnceLock<Link<H>>; 2]>,
    /// The outermost wrapper of the shortcut, and the plan that has the others.
    wrapper: ManuallyDrop<OnceLock<&'static (&'static H, &'static Plan)>>,
    /// Called through a pointer, so that its callers compile to identical code for many points, which LLVM then merges.
    pub(crate) downcast: fn(&dyn Any) -> &H,
    #[cfg(feature = "dynamic")]
    lens: &'static H,
}

struct Link<H: ?Sized + 'static> {
    hook: &'static H,
    next: Option<&'static Self>,
}

/// Whether calls take shortcuts. In a debug build they would gain little, and add a third to a point's compile time.
pub(crate) const HAS_SHORTCUTS: bool = !cfg!(debug_assertions);

/// A fast path past the engine, for a linked plan whose steps are all plain calls. The hooks are downcast once, when
/// the shortcut is installed, and not on each call.
///
/// Only an extension's expansion names this trait, so it is not compiled for a point that has no extension.
pub(crate) trait Shortcut: Sync {
    fn lay(&self, plan: &'static Plan, phases: &[Vec<&'static dyn Any>; 2]);
}

impl<H: ?Sized + Send + Sync> Shortcut for Dispatcher<H> {
    fn lay(&self, plan: &'static Plan, phases: &[Vec<&'static dyn Any>; 2]) {
        let link = |next: Option<Link<H>>, hook| Link { hook, next: next.map(|next| &*Box::leak(Box::new(next))) };
        for (place, hooks) in self.first.iter().zip(phases) {
            if let Some(first) = hooks.iter().rfold(None, |next, hook| Some(link(next, downcast(*hook)))) {
                place.get_or_init(|| first);
            }
        }
        if let Some(hook) = plan.wrapper(0) {
            self.wrapper.get_or_init(|| Box::leak(Box::new((downcast(hook), plan))));
        }
    }
}

#[inline(always)]
pub(crate) fn downcast<H: ?Sized + 'static>(hook: &dyn Any) -> &H {
    if let Some(hook) = hook.downcast_ref::<Box<H>>() { hook } else { ruled_out() }
}

impl<H: ?Sized> Dispatcher<H> {
    pub const fn new(meta: &'static Meta, #[cfg(feature = "dynamic")] lens: &'static H) -> Self {
        Self {
            site: Site::new(meta),
            first: ManuallyDrop::new([OnceLock::new(), OnceLock::new()]),
            wrapper: ManuallyDrop::new(OnceLock::new()),
            downcast,
            #[cfg(feature = "dynamic")]
            lens,
        }
    }

    #[inline(always)]
    pub(crate) fn outermost<'r>(&self, run: &'r mut Run) -> (&'r H, &'r Plan, &'r mut Call) {
        if !HAS_SHORTCUTS || run.state.needs_plan() {
            let (hook, plan, call) = run.outermost();
            return ((self.downcast)(hook), plan, call);
        }
        let (hook, plan) = self.linked_wrapper();
        (hook, plan, &mut run.call)
    }

    /// The outermost wrapper of a call that takes the shortcut.
    #[inline(always)]
    pub(crate) fn linked_wrapper(&self) -> (&'static H, &'static Plan) {
        **take(self.wrapper.get())
    }
}

/// A call's arguments and result, on their way through a point's hooks.
pub(super) struct Typed<'a, H: ?Sized + 'static, A, R>(
    pub &'static Dispatcher<H>,
    pub &'a mut A,
    pub &'a mut Option<R>,
);

impl<H: ?Sized + for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>), A, R> Typed<'_, H, A, R> {
    /// Runs one phase of a direct call. Returns `false` if a start extension skipped the body, in which case the end
    /// phase has still to run.
    #[inline(always)]
    pub(super) fn run_one(self, run: &mut Run) -> bool {
        let Self(dispatcher, arguments, result) = self;
        let is_at_end = result.is_some();
        if let Some(only) = dispatcher.first[usize::from(is_at_end)].get() {
            (only.hook)(arguments, &mut run.call, Slot::of(result));
        }
        if !is_at_end && result.is_none() {
            run.call.cursor.start_body(1);
        }
        is_at_end || result.is_none()
    }

    /// Runs extensions on the current result, and stops where [`Run::advance`] does.
    #[inline(never)]
    pub(super) fn run(dispatcher: &'static Dispatcher<H>, arguments: &mut A, result: &mut Option<R>, run: &mut Run) {
        if !HAS_SHORTCUTS || run.state.needs_plan() {
            Typed(dispatcher, arguments, result).run_planned(run);
        } else {
            Self::run_shortcut(dispatcher, arguments, result, run);
        }
    }

    #[inline(always)]
    fn run_planned(mut self, run: &mut Run) {
        if !run.advance(&mut self) {
            *self.2 = None;
        }
    }

    #[inline(never)]
    fn run_shortcut(dispatcher: &'static Dispatcher<H>, arguments: &mut A, result: &mut Option<R>, run: &mut Run) {
        let mut phase = if result.is_some() { Phase::End } else { Phase::Start };
        loop {
            let mut next = dispatcher.first[phase as usize].get();
            while let Some(link) = next {
                (link.hook)(arguments, &mut run.call, Slot::of(result));
                next = link.next;
                if next.is_some() && run.call.cursor.is_halted(phase) {
                    break;
                }
            }
            match (phase, &result) {
                (Phase::Start, None) => return run.call.cursor.start_body(1),
                (Phase::Start, Some(_)) => phase = Phase::End,
                _ => return,
            }
        }
    }
}

impl<H: ?Sized> PointRef<H> {
    /// Calls a sync point's `function`, with a run unless the point is idle.
    ///
    /// A release build inlines `function` once for each `Mode` and once for an idle point, where it reduces to the bare
    /// body. The copies are split over separate functions, so that they do not enlarge each other's stack frames.
    #[inline(always)]
    pub fn enter<R>(self, function: impl FnOnce(Running<'_>) -> R) -> R {
        #[inline(never)]
        fn extended<R>(function: impl FnOnce(Running<'_>) -> R, site: &'static Site) -> R {
            let state = Run::state_of(site);
            let mut run;
            if state.is_direct_and_bare() {
                run = Run::new(site, state);
                function(Running { run: Some(&mut run), mode: Mode::Direct })
            } else if state.is_direct() {
                run = Run::new(site, state);
                function(Running { run: Some(&mut run), mode: Mode::OnlyWrapped })
            } else {
                general(function, site)
            }
        }

        #[cold]
        #[inline(never)]
        fn general<R>(function: impl FnOnce(Running<'_>) -> R, site: &'static Site) -> R {
            function(Running::of(Some(&mut Run::new(site, Run::state_of(site)))))
        }

        if self.dispatcher().site.is_idle() {
            return function(Running::of(None));
        }
        cold_path();
        if HAS_SHORTCUTS {
            extended(function, &self.dispatcher().site)
        } else {
            general(function, &self.dispatcher().site)
        }
    }

    /// Runs the extensions that are due, and gives the call's result once it is final.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run<A, R>(self, running: &mut Running<'_>, arguments: &mut A, newest: Newest<R>) -> Option<R>
    where
        H: for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>),
    {
        let (Some(run), Mode::Direct | Mode::General) = (&mut running.run, running.mode) else {
            return ManuallyDrop::into_inner(newest.0);
        };
        let (mut result, is_direct) = (ManuallyDrop::into_inner(newest.0), running.mode == Mode::Direct);
        let is_at_end = result.is_some();
        if !HAS_SHORTCUTS || (!is_direct && run.state.needs_plan()) {
            Typed(self.dispatcher(), arguments, &mut result).run_planned(run);
        } else if !(is_direct && Typed(self.dispatcher(), arguments, &mut result).run_one(run)) {
            Typed::run_shortcut(self.dispatcher(), arguments, &mut result, run);
        } else if !is_at_end {
            return None;
        }
        // Telling the optimiser that a direct call is never retried removes the loop from its code.
        if is_direct && result.is_none() { ruled_out() } else { result }
    }
}

impl<H: ?Sized + for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>), A, R> Frame for Typed<'_, H, A, R> {
    fn call(&mut self, hook: Option<&dyn Any>, call: &mut Call) {
        let hook = match hook {
            Some(hook) => (self.0.downcast)(hook),
            #[cfg(feature = "dynamic")]
            None => self.0.lens,
            #[cfg(not(feature = "dynamic"))]
            None => return,
        };
        hook(self.1, call, Slot::of(self.2));
    }
}

#[inline(always)]
pub fn take<T>(value: Option<T>) -> T {
    if let Some(value) = value { value } else { ruled_out() }
}

/// Tells the optimiser that this branch is rare. `std::hint::cold_path` is newer than our oldest supported Rust.
#[cold]
#[inline(always)]
pub fn cold_path() {}

#[cold]
pub fn ruled_out() -> ! {
    unreachable!("an extension compiles only if its point has what it asks for")
}

/// Makes a [`Dispatcher`]. With the feature `dynamic`, another version also makes its JSON lens.
#[cfg(not(feature = "dynamic"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __dispatcher {
    ($meta:ident $lens:tt) => {
        $crate::__private::Dispatcher::new($meta)
    };
}
