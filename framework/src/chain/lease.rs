//! Leases: how a call holds a plan that can change, without a lock or a write to memory that threads share.
//!
//! A lease is one thread's own reference-counted handle to a shared plan. The point owns the leases, and each thread
//! keeps only a weak reference. So a detached closure is dropped as soon as the last call that uses it ends, even if a
//! thread that once called it is now asleep.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use super::{IdMap, Plan};

/// The ids of the site, the thread's stack of scopes, and the instance's stack of scopes.
pub(super) type Key = (usize, usize, usize);

/// One thread's handle to a plan. The alignment keeps its reference count off the cache lines that other threads use.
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
    /// The size at which dead weak references are next removed from the map.
    limit: usize,
}

thread_local! {
    static REMEMBERED: RefCell<Remembered> = const { RefCell::new(Remembered { leases: IdMap::with_hasher(std::hash::BuildHasherDefault::new()), limit: 0 }) };
}

impl Lease {
    #[inline]
    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Returns this thread's lease, unless it has been dropped or is out of date.
    #[inline]
    pub(super) fn find(key: Key, version: usize) -> Option<Arc<Self>> {
        // `try_with`, because a point may be called from another thread-local's destructor after this one is gone.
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
