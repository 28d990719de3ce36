//! Beginning a call of a point that has `scope = …`.

use std::sync::Arc;

use crate::Scope;
use crate::chain::{Lease, PlanRef, Site};
use crate::dispatch::{Run, Running, cold_path};
use crate::expansion::PointRef;
use crate::scope::Contents;

/// A block whose methods have an instance's scope implements this for any `Without`, and one whose methods have none
/// for any `With`. So the two conflict on one type. The name is the advice in the compiler's message.
pub trait EveryMethodNeedsTheOptionScope<Without, With> {}

/// The extensions and provided values that an instance's scope adds to one call. It does not borrow from the instance,
/// so the body may take `&mut self`.
pub struct Instance {
    plan: Option<Arc<Lease>>,
    providing: Option<Arc<Contents>>,
}

impl Instance {
    #[inline(never)]
    fn of(site: &'static Site, scope: &Arc<Contents>) -> Self {
        let plan = scope.stack.as_ref().and_then(|stack| site.plan_on(stack));
        Self { plan, providing: (!scope.provided.is_empty()).then(|| Arc::clone(scope)) }
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.plan.is_none() && self.providing.is_none()
    }

    #[inline(never)]
    fn begin(self, site: &'static Site) -> Run {
        let mut run = Run::new(site, Run::state_of(site));
        run.follow(self.plan.map_or_else(|| site.plan(), PlanRef::Leased));
        for value in self.providing.iter().flat_map(|scope| &scope.provided) {
            run.call.provide_shared(Arc::clone(value));
        }
        run
    }
}

impl<H: ?Sized> PointRef<H> {
    #[inline]
    pub fn instance(self, scope: &Scope) -> Instance {
        let Some(scope) = &scope.contents else { return Instance { plan: None, providing: None } };
        cold_path();
        Instance::of(&self.dispatcher().site, scope)
    }

    /// Like [`enter`](Self::enter), for a call on an instance.
    #[inline(always)]
    pub fn enter_on<R>(self, instance: Instance, function: impl FnOnce(Running<'_>) -> R) -> R {
        #[inline(never)]
        fn scoped<R>(function: impl FnOnce(Running<'_>) -> R, instance: Instance, site: &'static Site) -> R {
            function(Running::of(Some(&mut instance.begin(site))))
        }

        if instance.is_empty() {
            // An empty `Instance` owns nothing. Forgetting it means that no destructor has to run after the body.
            std::mem::forget(instance);
            return self.enter(function);
        }
        scoped(function, instance, &self.dispatcher().site)
    }

    /// Like [`begin`](Self::begin), for a call on an instance.
    #[inline]
    pub fn begin_on(self, instance: Instance) -> Option<Run> {
        if instance.is_empty() { self.begin() } else { Some(instance.begin(&self.dispatcher().site)) }
    }
}
