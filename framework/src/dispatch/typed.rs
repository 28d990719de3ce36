//! The part of dispatch that knows a point's types, and so is compiled for each point.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use super::run::{Frame, Mode, Run, Running, Unplanned};
use super::waiting::Later;
use crate::chain::{Plan, Site};
use crate::expansion::{Meta, PointRef, Probe};
use crate::{Call, Phase};

/// Where a hook finds and leaves the result. It is two pointers, so it is passed in registers.
pub struct Slot<'c, 's, R: 'c> {
    pub result: &'s mut Option<R>,
    /// What an async hook or a wrapper gets besides.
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

/// A result on its way to the engine. It has no destructor, so rustc knows that it is gone at each `.await`.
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
    /// `ManuallyDrop` saves compiling a destructor that never runs.
    laid: ManuallyDrop<OnceLock<&'static Laid<H>>>,
    #[cfg(feature = "dynamic")]
    lens: &'static H,
}

/// The hooks of a [`Shortcut`].
struct Laid<H: ?Sized + 'static> {
    /// By phase. Of the wrappers there is only the outermost.
    first: [Option<Link<H>>; 3],
    plan: &'static Plan,
}

struct Link<H: ?Sized + 'static> {
    hook: &'static H,
    next: Option<&'static Self>,
}

/// A linked plan whose steps are all plain calls, with their types checked once and not on each call.
///
/// Only an extension names this trait, so a point that has none does not compile it.
pub(crate) trait Shortcut: Sync {
    fn lay(&self, plan: &'static Plan, hooks: [Vec<&'static dyn Any>; 3]);
}

impl<H: ?Sized + Send + Sync> Shortcut for Dispatcher<H> {
    fn lay(&self, plan: &'static Plan, hooks: [Vec<&'static dyn Any>; 3]) {
        let link = |next: Option<Link<H>>, hook| Link { hook, next: next.map(|next| &*Box::leak(Box::new(next))) };
        let first = hooks.map(|hooks| hooks.iter().rfold(None, |next, hook| Some(link(next, downcast(*hook)))));
        self.laid.get_or_init(|| Box::leak(Box::new(Laid { first, plan })));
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
            laid: ManuallyDrop::new(OnceLock::new()),
            #[cfg(feature = "dynamic")]
            lens,
        }
    }

    pub const fn point(&'static self, meta: &'static Meta) -> PointRef<H> {
        PointRef { dispatcher: self, meta: Some(meta) }
    }

    /// There may be no shortcut at all, if the point became idle just as the call began.
    #[inline(always)]
    fn first(&self, phase: usize) -> Option<&'static Link<H>> {
        if let Some(Laid { first, .. }) = self.laid.get() { first[phase].as_ref() } else { None }
    }

    #[inline(always)]
    pub(crate) fn outermost<'r>(&self, run: &'r mut Run) -> (&'r H, &'r Plan, &'r mut Call) {
        if run.state.needs_plan() {
            let (hook, plan, call) = run.outermost();
            return (downcast(hook), plan, call);
        }
        let (hook, plan) = self.linked_wrapper();
        (hook, plan, &mut run.call)
    }

    /// The outermost wrapper of a call that takes the shortcut.
    #[inline(always)]
    pub(crate) fn linked_wrapper(&self) -> (&'static H, &'static Plan) {
        let Some(Laid { first: [.., Some(outermost)], plan }) = self.laid.get() else { ruled_out() };
        (outermost.hook, plan)
    }
}

/// A call's arguments and result, on their way through a point's hooks.
pub(super) struct Typed<'a, H: ?Sized + 'static, A, R>(
    pub &'static Dispatcher<H>,
    pub &'a mut A,
    pub &'a mut Option<R>,
);

impl<H: ?Sized + for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>), A, R> Typed<'_, H, A, R> {
    /// A phase of a direct call. It tells whether that was all, which it is not if the body is skipped.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn run_one(self, run: &mut Run) -> bool {
        let Self(dispatcher, arguments, result) = self;
        let is_at_end = result.is_some();
        if let Some(only) = dispatcher.first(usize::from(is_at_end)) {
            (only.hook)(arguments, &mut run.call, Slot::of(result));
        }
        if !is_at_end && result.is_none() {
            run.call.cursor.start_body(1);
        }
        is_at_end || result.is_none()
    }

    /// Runs extensions on the result so far, as far as [`Run::advance`] does.
    #[inline(never)]
    pub(super) fn run(dispatcher: &'static Dispatcher<H>, arguments: &mut A, result: &mut Option<R>, run: &mut Run) {
        if run.state.needs_plan() {
            if !run.advance(&mut Typed(dispatcher, arguments, result)) {
                *result = None;
            }
            return;
        }
        let mut phase = if result.is_some() { Phase::End } else { Phase::Start };
        loop {
            let mut next = dispatcher.first(phase as usize);
            while let (Some(link), false) = (next, run.call.cursor.is_halted(phase)) {
                (link.hook)(arguments, &mut run.call, Slot::of(result));
                next = link.next;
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
    /// A release build inlines `function` once for each `Mode` and once for an idle point, where it folds
    /// to the bare body. Their stack frames stay out of each other's way.
    #[inline(always)]
    pub fn enter<R>(self, function: impl FnOnce(Running<'_>) -> R) -> R {
        #[inline(never)]
        fn extended<R>(function: impl FnOnce(Running<'_>) -> R, site: &'static Site) -> R {
            let state = Run::state_of(site);
            match (state.is_direct(), state.is_wrapped()) {
                (true, false) => {
                    function(Running { run: Some(&mut Unplanned::new(site, state).0), mode: Mode::Direct })
                }
                (true, true) => {
                    function(Running { run: Some(&mut Unplanned::new(site, state).0), mode: Mode::OnlyWrapped })
                }
                (false, _) => general(function, site),
            }
        }

        #[cold]
        #[inline(never)]
        fn general<R>(function: impl FnOnce(Running<'_>) -> R, site: &'static Site) -> R {
            function(Running::of(Some(&mut Run::new(site, Run::state_of(site)))))
        }

        if self.dispatcher.site.is_idle() {
            return function(Running::of(None));
        }
        std::hint::cold_path();
        extended(function, &self.dispatcher.site)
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
        if !(is_direct && Typed(self.dispatcher, arguments, &mut result).run_one(run)) {
            Typed::run(self.dispatcher, arguments, &mut result, run);
        } else if !is_at_end {
            return None;
        }
        // Saying that a direct call is never retried takes the loop out of its code.
        if is_direct && result.is_none() { ruled_out() } else { result }
    }
}

impl<H: ?Sized + for<'c> Fn(&'c mut A, &'c mut Call, Slot<'c, '_, R>), A, R> Frame for Typed<'_, H, A, R> {
    fn call(&mut self, hook: Option<&dyn Any>, call: &mut Call) {
        let hook = match hook {
            Some(hook) => downcast::<H>(hook),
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
