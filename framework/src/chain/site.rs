//! The run-time state of one point.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::lease::{Lease, Leased};
use super::{Entry, IdMap, Plan, PlanRef, Stack, registry};
use crate::data::{Description, Meta};

/// The static behind a point. It tracks which extensions are attached, and gives each call its plan.
pub struct Site {
    /// The bits below. It is zero when there is nothing to run.
    state: AtomicU32,
    pub(crate) meta: &'static Meta,
    /// Makes the hooks of untyped extensions. Only the code that attaches those knows its type.
    pub(crate) adapter: Option<&'static (dyn Any + Sync)>,
    /// `ManuallyDrop` saves compiling a destructor for each point's static.
    resolved: ManuallyDrop<OnceLock<&'static Resolved>>,
}

/// The point has linked extensions, or has not yet looked for any.
const LINKED: u32 = 1;
const REGISTERED: u32 = 2;
const SCOPED: u32 = 4;

/// The part of a site that is computed on first use, so that it takes no room in the binary.
struct Resolved {
    linked: Plan,
    /// Counts the changes to `registered`.
    version: AtomicUsize,
    changes: Mutex<Changes>,
}

/// The changes made at run time. No extension runs, or is dropped, while the lock on this is held.
#[derive(Default)]
struct Changes {
    registered: Vec<Arc<Entry>>,
    /// The cached plans, by the id of the thread's stack of scopes and then by the id of the instance's stack.
    plans: IdMap<usize, IdMap<usize, Leased>>,
    /// How many live scopes change this point.
    scopes: usize,
}

impl Site {
    pub const fn new(meta: &'static Meta, adapter: Option<&'static (dyn Any + Sync)>) -> Self {
        Self { state: AtomicU32::new(LINKED), meta, adapter, resolved: ManuallyDrop::new(OnceLock::new()) }
    }

    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.state.load(Relaxed) == 0
    }

    /// The site's address, which tells apart points that share a key.
    pub(crate) fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn key(&'static self) -> &'static str {
        &self.resolved().linked.point.key
    }

    /// The key, and then the former keys.
    pub(crate) fn keys(&'static self) -> impl Iterator<Item = &'static str> {
        [self.key()].into_iter().chain(self.meta.history.keys.iter().copied())
    }

    /// Every linked entry, including those that run only under a profile.
    pub(crate) fn linked(&self) -> &'static [Arc<Entry>] {
        registry::linked_to(self)
    }

    /// Whether an extension of this name is linked, or attached here and now, even if it is turned off.
    pub(crate) fn knows(&'static self, name: &str) -> bool {
        let has_name = |entry: &Arc<Entry>| entry.is_extension() && entry.info.name == name;
        self.linked().iter().chain(&self.plan().entries).any(has_name) || self.changes().registered.iter().any(has_name)
    }

    fn always_linked(&self) -> impl Iterator<Item = Arc<Entry>> + use<> {
        self.linked().iter().filter(|entry| entry.profile.is_none()).cloned()
    }

    #[inline]
    fn resolved(&'static self) -> &'static Resolved {
        self.resolved.get_or_init(|| {
            let point = Box::leak(Box::new(Description::of(self.meta)));
            let linked = Plan::new(self, point, self.always_linked().collect());
            self.set(LINKED, !linked.entries.is_empty());
            Box::leak(Box::new(Resolved { linked, version: AtomicUsize::new(0), changes: Mutex::default() }))
        })
    }

    /// The linked plan, if it is known already and nothing else can be attached.
    #[inline]
    pub(crate) fn unchanged_plan(&self) -> Option<&'static Plan> {
        self.resolved.get().filter(|_| self.state.load(Relaxed) == LINKED).map(|resolved| &resolved.linked)
    }

    /// The plan for a call that begins on this thread now.
    #[inline]
    pub(crate) fn plan(&'static self) -> PlanRef {
        self.plan_on(None)
    }

    /// Like `plan`, for a call on an instance that has the scopes `instance`.
    #[inline]
    pub(crate) fn plan_on(&'static self, instance: Option<&Stack>) -> PlanRef {
        let resolved = self.resolved();
        let state = self.state.load(Relaxed);
        let stack = if state & SCOPED == 0 { Stack::NO_ID } else { Stack::current_id() };
        let instance = instance.filter(|instance| instance.changes(self));
        if stack == Stack::NO_ID && instance.is_none() && state & REGISTERED == 0 {
            return PlanRef::Linked(&resolved.linked);
        }
        let key = (self.id(), stack, instance.map_or(Stack::NO_ID, |instance| instance.id));
        let lease = Lease::find(key, resolved.version.load(Relaxed));
        PlanRef::Leased(lease.unwrap_or_else(|| self.lease(stack, instance)))
    }

    /// The slow path, which a thread takes on its first call after each change.
    #[cold]
    fn lease(&'static self, stack_id: usize, instance: Option<&Stack>) -> Arc<Lease> {
        let stack = Stack::current().filter(|_| stack_id != Stack::NO_ID);
        let instance_id = instance.map_or(Stack::NO_ID, |instance| instance.id);
        let Changes { registered, plans, .. } = &mut *self.changes();
        let leased = plans.entry(stack_id).or_default().entry(instance_id).or_insert_with(|| {
            let mut entries = self.always_linked().chain(registered.iter().cloned()).collect();
            if let Some(instance) = instance {
                instance.was_instance.store(true, Relaxed);
            }
            // The thread's scopes are applied last, so that a test can replace an instance's extensions.
            Stack::apply(instance.into_iter().chain(stack.as_deref()), self, &mut entries);
            Leased::new(Plan::new(self, self.resolved().linked.point, entries))
        });
        leased.lease((self.id(), stack_id, instance_id), self.resolved().version.load(Relaxed))
    }

    /// Removes and adds registered entries in one step. The caller's own references keep the removed
    /// ones from being dropped under the lock.
    pub(crate) fn replace(&'static self, removed: &[Arc<Entry>], added: &[Arc<Entry>]) {
        let mut changes = self.changes();
        changes.registered.retain(|entry| !removed.iter().any(|other| Arc::ptr_eq(entry, other)));
        changes.registered.extend_from_slice(added);
        self.resolved().version.fetch_add(1, Relaxed);
        self.set(REGISTERED, !changes.registered.is_empty());
        let _outdated = std::mem::take(&mut changes.plans);
        drop(changes);
    }

    pub(super) fn scope_created(&'static self) {
        let mut changes = self.changes();
        changes.scopes += 1;
        self.set(SCOPED, true);
    }

    pub(super) fn scope_dropped(&'static self) {
        let mut changes = self.changes();
        changes.scopes -= 1;
        self.set(SCOPED, changes.scopes > 0);
    }

    pub(super) fn stack_dropped(&'static self, id: usize, was_instance: bool) {
        let mut changes = self.changes();
        let of_threads = was_instance.then(|| changes.plans.values_mut()).into_iter().flatten();
        let _of_instance: Vec<_> = of_threads.filter_map(|plans| plans.remove(&id)).collect();
        let _of_thread = changes.plans.remove(&id);
        drop(changes);
    }

    fn set(&self, bit: u32, on: bool) {
        if on {
            self.state.fetch_or(bit, Relaxed);
        } else {
            self.state.fetch_and(!bit, Relaxed);
        }
    }

    fn changes(&'static self) -> MutexGuard<'static, Changes> {
        self.resolved().changes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
