//! The run-time state of one point.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::{Attached, Entry, Plan, PlanRef, Stack, registry};
use crate::expansion::Meta;

// Bits of `Site::state`. They only choose a path, so relaxed access is enough: the data on each
// path has a lock or a `OnceLock` of its own.
const UNRESOLVED: u8 = 1;
const LINKED: u8 = 2;
const REGISTERED: u8 = 4;
const SCOPED: u8 = 8;

pub struct Site {
    /// Zero when there is nothing to run.
    state: AtomicU8,
    pub(crate) meta: &'static Meta,
    resolved: OnceLock<Box<Resolved>>,
    changes: RwLock<Changes>,
}

/// What the linker decided. Worked out on first use.
struct Resolved {
    key: Cow<'static, str>,
    plan: Plan,
}

/// What was attached at run time. No extension runs, or is dropped, under its lock.
struct Changes {
    registered: Vec<Arc<Entry>>,
    /// The linked and registered entries together, if any are registered.
    plan: Option<Arc<Plan>>,
    /// How many live scopes change this point.
    scopes: usize,
}

impl Site {
    pub(crate) const fn new(meta: &'static Meta) -> Self {
        Self {
            state: AtomicU8::new(UNRESOLVED),
            meta,
            resolved: OnceLock::new(),
            changes: RwLock::new(Changes { registered: Vec::new(), plan: None, scopes: 0 }),
        }
    }

    #[inline(always)]
    pub(crate) fn is_idle(&self) -> bool {
        self.state.load(Relaxed) == 0
    }

    #[inline(always)]
    pub(crate) fn has_only_linked(&self) -> bool {
        self.state.load(Relaxed) == LINKED
    }

    /// Tells apart points that share a key.
    pub(crate) fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn key(&'static self) -> &'static str {
        &self.resolved().key
    }

    /// Every linked entry, those that wait for a profile included.
    pub(crate) fn linked(&self) -> &'static [Arc<Entry>] {
        registry::linked_to(self)
    }

    fn always_linked(&self) -> impl Iterator<Item = Arc<Entry>> + use<> {
        self.linked().iter().filter(|entry| entry.profile.is_none()).cloned()
    }

    fn resolved(&self) -> &Resolved {
        self.resolved.get_or_init(|| {
            let plan = Plan::new(self.always_linked().collect());
            self.set(LINKED, !plan.is_empty());
            self.set(UNRESOLVED, false);
            // `module_path!()` spells a module `r#type`; its folder and key are `type`.
            let written = self.meta.key;
            let key = if written.contains("r#") { written.replace("r#", "").into() } else { written.into() };
            Box::new(Resolved { key, plan })
        })
    }

    /// The chain for a call that begins on this thread now.
    pub(crate) fn plan(&'static self) -> PlanRef {
        let linked = &self.resolved().plan;
        let state = self.state.load(Relaxed);
        if state & SCOPED != 0
            && let Some(stack) = Stack::current().filter(|stack| stack.changes(self))
        {
            let registered = if state & REGISTERED == 0 { Vec::new() } else { self.read().registered.clone() };
            return PlanRef::Shared(stack.plan(self, self.always_linked(), registered));
        }
        let shared = if state & REGISTERED == 0 { None } else { self.read().plan.clone() };
        shared.map_or(PlanRef::Linked(linked), PlanRef::Shared)
    }

    /// Removes and adds registered entries in one step. The caller's own references keep the removed
    /// ones from being dropped under the lock.
    pub(crate) fn replace(&self, removed: &[Attached], added: &[Attached]) {
        let linked = self.always_linked();
        let mut changes = self.write();
        changes.registered.retain(|entry| !removed.iter().any(|(_, other)| Arc::ptr_eq(entry, other)));
        changes.registered.extend(added.iter().map(|(_, entry)| Arc::clone(entry)));
        let any = !changes.registered.is_empty();
        changes.plan = any.then(|| Arc::new(Plan::new(linked.chain(changes.registered.iter().cloned()).collect())));
        self.set(REGISTERED, any);
    }

    pub(crate) fn scope_created(&self) {
        let mut changes = self.write();
        changes.scopes += 1;
        self.set(SCOPED, true);
    }

    pub(crate) fn scope_dropped(&self) {
        let mut changes = self.write();
        changes.scopes -= 1;
        self.set(SCOPED, changes.scopes > 0);
    }

    fn set(&self, bit: u8, on: bool) {
        if on {
            self.state.fetch_or(bit, Relaxed);
        } else {
            self.state.fetch_and(!bit, Relaxed);
        }
    }

    fn read(&self) -> RwLockReadGuard<'_, Changes> {
        self.changes.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Changes> {
        self.changes.write().unwrap_or_else(PoisonError::into_inner)
    }
}
