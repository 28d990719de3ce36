//! The part of dispatch that knows a point's types, and so is compiled for each point.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use super::run::{Frame, Run};
use crate::chain::Site;
use crate::expansion::Meta;
use crate::{Call, Phase};

/// The static behind a point.
pub struct Dispatcher<H: ?Sized + 'static> {
    pub site: Site,
    /// The [`Shortcut`] of each phase. `ManuallyDrop` saves compiling a destructor that never runs.
    first: ManuallyDrop<[OnceLock<Link<H>>; 2]>,
    #[cfg(feature = "dynamic")]
    lens: &'static H,
}

struct Link<H: ?Sized + 'static> {
    hook: &'static H,
    next: Option<&'static Self>,
}

/// A linked plan whose steps are all plain calls, with their types checked once and not on each call.
///
/// Only an extension names this trait, so a point that has none does not compile it.
pub(crate) trait Shortcut: Sync {
    fn lay(&self, phase: Phase, hooks: &[&'static dyn Any]);
}

impl<H: ?Sized + Send + Sync> Shortcut for Dispatcher<H> {
    fn lay(&self, phase: Phase, mut hooks: &[&'static dyn Any]) {
        let mut next = None;
        while let [earlier @ .., last] = hooks {
            let link = Link { hook: downcast(*last), next };
            if earlier.is_empty() {
                self.first[phase as usize].get_or_init(|| link);
                return;
            }
            (next, hooks) = (Some(&*Box::leak(Box::new(link))), earlier);
        }
    }
}

#[inline(always)]
pub(super) fn downcast<H: ?Sized + 'static>(hook: &dyn Any) -> &H {
    match hook.downcast_ref::<Box<H>>() {
        Some(hook) => hook,
        None => wrong_type(),
    }
}

impl<H: ?Sized> Dispatcher<H> {
    pub const fn new(meta: &'static Meta, #[cfg(feature = "dynamic")] lens: &'static H) -> Self {
        Self {
            site: Site::new(meta),
            first: ManuallyDrop::new([OnceLock::new(), OnceLock::new()]),
            #[cfg(feature = "dynamic")]
            lens,
        }
    }

    /// Calls a sync point's `function`, with a run unless the point is idle.
    ///
    /// A release build inlines `function` into both calls. The idle copy folds to the bare body, and the
    /// other's stack frame stays out of its way.
    #[inline(always)]
    pub fn enter<R>(&'static self, function: impl FnOnce(Option<&mut Run>) -> R) -> R {
        #[inline(never)]
        fn extended<R>(site: &'static Site, function: impl FnOnce(Option<&mut Run>) -> R) -> R {
            function(Some(&mut Run::new(site)))
        }

        if self.site.is_idle() {
            return function(None);
        }
        std::hint::cold_path();
        extended(&self.site, function)
    }

    /// Runs a phase on the result so far. `None` comes back if the body is to run, or to run again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run<A, R>(&'static self, run: &mut Run, phase: Phase, arguments: &mut A, mut result: Option<R>) -> Option<R>
    where
        H: Fn(&mut A, &mut Option<R>, &mut Call),
    {
        if !run.state.is_one_call(phase) {
            std::hint::cold_path();
            self.run_many(run, phase, arguments, &mut result);
            return result;
        }
        if let Some(only) = self.first[phase as usize].get() {
            (only.hook)(arguments, &mut result, &mut run.call);
        }
        if let (Phase::Start, None) = (phase, &result) {
            run.call.cursor.attempt = 1;
        }
        result
    }

    #[inline(never)]
    fn run_many<A, R>(&'static self, run: &mut Run, phase: Phase, arguments: &mut A, result: &mut Option<R>)
    where
        H: Fn(&mut A, &mut Option<R>, &mut Call),
    {
        if run.state.needs_plan() {
            run.advance(phase, &mut Typed { dispatcher: self, arguments, result });
            if run.call.cursor.retries(phase) {
                *result = None;
            }
            return;
        }
        let mut next = self.first[phase as usize].get();
        while let (Some(link), false) = (next, run.call.cursor.is_halted(phase)) {
            (link.hook)(arguments, result, &mut run.call);
            next = link.next;
        }
        run.call.cursor.finish(phase);
    }
}

struct Typed<'a, H: ?Sized + 'static, A, R> {
    #[cfg_attr(not(feature = "dynamic"), expect(dead_code))]
    dispatcher: &'static Dispatcher<H>,
    arguments: &'a mut A,
    result: &'a mut Option<R>,
}

impl<H: ?Sized + Fn(&mut A, &mut Option<R>, &mut Call), A, R> Frame for Typed<'_, H, A, R> {
    fn call(&mut self, hook: Option<&dyn Any>, call: &mut Call) {
        let hook = match hook {
            Some(hook) => downcast::<H>(hook),
            #[cfg(feature = "dynamic")]
            None => self.dispatcher.lens,
            #[cfg(not(feature = "dynamic"))]
            None => return,
        };
        hook(self.arguments, self.result, call);
    }
}

#[cold]
fn wrong_type() -> ! {
    unreachable!("a typed extension has its point's hook type")
}

#[cold]
pub fn cannot_retry() -> ! {
    unreachable!("an extension that may retry compiles only where the point can")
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
