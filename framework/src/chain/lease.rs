//! Holding a plan that can change, with no lock and no write that threads share.
//!
//! Each thread counts its references to a plan on a lease of its own. The point owns the leases and a
//! thread remembers only a weak reference, so a detached closure is dropped as soon as the last call
//! that uses it ends, even if a thread that once called it now sleeps.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use super::{IdMap, Plan};

/// The ids of a site, of the thread's stack of scopes, and of the instance's.
pub(super) type Key = (usize, usize, usize);

/// The alignment keeps its reference count off the cache lines of other threads.
#[repr(align(128))]
pub(crate) struct Lease {
    plan: Arc<Plan>,
    /// The version of the site that the plan was made from.
    version: usize,
}

/// A plan and its leases.
pub(super) struct Leased {
    plan: Arc<Plan>,
    leases: Vec<Arc<Lease>>,
}

struct Remembered {
    leases: IdMap<Key, Weak<Lease>>,
    /// The size at which ended leases are next cleared out.
    limit: usize,
}

thread_local! {
    static REMEMBERED: RefCell<Remembered> = const { RefCell::new(Remembered { leases: IdMap::with_hasher(std::hash::BuildHasherDefault::new()), limit: 0 }) };
}

impl Lease {
    /// This thread's lease, if it is still good.
    #[inline]
    pub(super) fn find(key: Key, version: usize) -> Option<Arc<Self>> {
        // A point may be called from a thread-local's destructor, when this one is gone.
        let found = REMEMBERED.try_with(|remembered| remembered.borrow().leases.get(&key)?.upgrade()).ok()?;
        found.filter(|lease| lease.version == version)
    }
}

impl Leased {
    pub(super) fn new(plan: Plan) -> Self {
        Self { plan: Arc::new(plan), leases: Vec::new() }
    }

    /// Makes a lease that this thread will [find](Lease::find) from now on.
    pub(super) fn lease(&mut self, key: Key, version: usize) -> Arc<Lease> {
        // A lease with no weak reference belonged to a thread that has ended.
        self.leases.retain(|lease| Arc::weak_count(lease) > 0);
        let lease = Arc::new(Lease { plan: Arc::clone(&self.plan), version });
        self.leases.push(Arc::clone(&lease));
        let _ = REMEMBERED.try_with(|remembered| {
            let Remembered { leases, limit } = &mut *remembered.borrow_mut();
            if leases.len() >= *limit {
                leases.retain(|_, lease| lease.strong_count() > 0);
                *limit = 2 * leases.len() + 8;
            }
            leases.insert(key, Arc::downgrade(&lease));
        });
        lease
    }
}

/// A plan that a call can hold.
pub(crate) enum PlanRef {
    Linked(&'static Plan),
    Leased(Arc<Lease>),
}

impl Deref for PlanRef {
    type Target = Plan;

    #[inline]
    fn deref(&self) -> &Plan {
        match self {
            Self::Linked(plan) => plan,
            Self::Leased(lease) => &lease.plan,
        }
    }
}
