//! The beginning and the end of a call that has extensions.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::Run;
use crate::call::Call;
use crate::chain::{Lease, PlanRef, Site};
use crate::data::take;

/// What a call begins from: a point, or a point and the scope of an instance.
pub trait Beginning: Sized {
    /// Whether the call has no extension.
    fn is_idle(&self) -> bool;

    fn begin(self, begun: &mut Begun) -> Run<'_>;

    #[inline(always)]
    fn begin_unless_idle(self, begun: &mut Begun) -> Option<Run<'_>> {
        if self.is_idle() { None } else { Some(self.begin(begun)) }
    }
}

impl Beginning for &'static Site {
    #[inline(always)]
    fn is_idle(&self) -> bool {
        Site::is_idle(self)
    }

    #[inline(never)]
    fn begin(self, begun: &mut Begun) -> Run<'_> {
        #[inline(never)]
        fn look_up<'r>(site: &'static Site, begun: &'r mut Begun) -> Run<'r> {
            begun.follow(site.plan())
        }

        match self.unchanged_plan() {
            Some(plan) => begun.follow(PlanRef::Linked(plan)),
            None => look_up(self, begun),
        }
    }
}

/// Owns the state of a call, and keeps its plan alive. It is dropped by hand, so that a point has only a check for that.
pub struct Begun {
    call: ManuallyDrop<Option<Call>>,
    lease: ManuallyDrop<Option<Arc<Lease>>>,
}

impl Begun {
    #[inline(always)]
    pub const fn none() -> Self {
        Self { call: ManuallyDrop::new(None), lease: ManuallyDrop::new(None) }
    }

    #[inline(always)]
    pub(crate) fn follow(&mut self, plan: PlanRef) -> Run<'_> {
        let plan = match plan {
            PlanRef::Linked(plan) => plan,
            PlanRef::Leased(lease) => self.lease.insert(lease).plan(),
        };
        self.call = ManuallyDrop::new(Some(Call::new(plan.point)));
        Run { plan, call: take(self.call.as_mut()) }
    }

    #[inline(never)]
    fn clear(&mut self) {
        // Take the call first, so that it is dropped even if a destructor in the plan panics.
        let _call = self.call.take();
        *self.lease = None;
    }
}

impl Drop for Begun {
    #[inline(always)]
    fn drop(&mut self) {
        if self.call.as_ref().is_some_and(|call| call.has_store() | self.lease.is_some()) {
            self.clear();
        }
    }
}
