//! The run-time state of one point.

use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::lease::{Lease, Leased};
use super::{Attached, Entry, IdMap, Plan, PlanRef, Stack, State, registry};
use crate::expansion::Meta;

pub struct Site {
    /// The bits of a [`State`]. It is zero when there is nothing to run.
    state: AtomicU32,
    pub(crate) meta: &'static Meta,
    /// `ManuallyDrop` saves compiling a destructor for each point's static.
    resolved: ManuallyDrop<OnceLock<&'static Resolved>>,
}

/// Worked out on first use, so that it takes no room in the binary.
struct Resolved {
    key: Cow<'static, str>,
    linked: &'static Plan,
    /// Counts the changes to `registered`.
    version: AtomicUsize,
    changes: Mutex<Changes>,
}

/// What was attached at run time. No extension runs, or is dropped, under its lock.
#[derive(Default)]
struct Changes {
    registered: Vec<Arc<Entry>>,
    /// By the id of the stack of scopes that each is for.
    plans: IdMap<usize, Leased>,
    /// How many live scopes change this point.
    scopes: usize,
}

impl Site {
    pub(crate) const fn new(meta: &'static Meta) -> Self {
        Self { state: AtomicU32::new(State::UNRESOLVED), meta, resolved: ManuallyDrop::new(OnceLock::new()) }
    }

    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.state.load(Relaxed) == 0
    }

    #[inline]
    pub(crate) fn state(&self) -> State {
        // Whoever sees that there is a shortcut must also see its hooks.
        State(self.state.load(Acquire).into())
    }

    /// Tells apart points that share a key.
    pub(crate) fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn key(&self) -> &'static str {
        &self.resolved().key
    }

    /// Every linked entry, those that wait for a profile included.
    pub(crate) fn linked(&self) -> &'static [Arc<Entry>] {
        registry::linked_to(self)
    }

    fn always_linked(&self) -> impl Iterator<Item = Arc<Entry>> + use<> {
        self.linked().iter().filter(|entry| entry.profile.is_none()).cloned()
    }

    #[inline]
    fn resolved(&self) -> &'static Resolved {
        self.resolved.get_or_init(|| {
            let linked = &*Box::leak(Box::new(Plan::new(self.always_linked().collect())));
            let state = if linked.steps.is_empty() { 0 } else { linked.lay_shortcut().unwrap_or(State::LINKED) };
            self.state.store(state, Release);
            // `module_path!()` spells a module `r#type`; its folder and key are `type`.
            let written = self.meta.key;
            let key = if written.contains("r#") { written.replace("r#", "").into() } else { written.into() };
            Box::leak(Box::new(Resolved { key, linked, version: AtomicUsize::new(0), changes: Mutex::default() }))
        })
    }

    /// The chain for a call that begins on this thread now.
    #[inline]
    pub(crate) fn plan(&'static self) -> PlanRef {
        let resolved = self.resolved();
        let state = self.state.load(Relaxed);
        let stack = if state & State::SCOPED == 0 { Stack::NO_ID } else { Stack::current_id() };
        if stack == Stack::NO_ID && state & State::REGISTERED == 0 {
            return PlanRef::Linked(resolved.linked);
        }
        let lease = Lease::find((self.id(), stack), resolved.version.load(Relaxed));
        PlanRef::Leased(lease.unwrap_or_else(|| self.lease(stack)))
    }

    /// A thread comes here for its first call after each change.
    #[cold]
    fn lease(&'static self, stack_id: usize) -> Arc<Lease> {
        let stack = Stack::current().filter(|_| stack_id != Stack::NO_ID);
        let Changes { registered, plans, .. } = &mut *self.changes();
        let leased = plans.entry(stack_id).or_insert_with(|| {
            let mut entries = self.always_linked().chain(registered.iter().cloned()).collect();
            stack.iter().for_each(|stack| stack.apply(self, &mut entries));
            Leased::new(Plan::new(entries))
        });
        leased.lease((self.id(), stack_id), self.resolved().version.load(Relaxed))
    }

    /// Removes and adds registered entries in one step. The caller's own references keep the removed
    /// ones from being dropped under the lock.
    pub(crate) fn replace(&self, removed: &[Attached], added: &[Attached]) {
        let mut changes = self.changes();
        changes.registered.retain(|entry| !removed.iter().any(|(_, other)| Arc::ptr_eq(entry, other)));
        changes.registered.extend(added.iter().map(|(_, entry)| Arc::clone(entry)));
        self.resolved().version.fetch_add(1, Relaxed);
        self.set(State::REGISTERED, !changes.registered.is_empty());
        let _outdated = std::mem::take(&mut changes.plans);
        drop(changes);
    }

    pub(super) fn scope_created(&self) {
        let mut changes = self.changes();
        changes.scopes += 1;
        self.set(State::SCOPED, true);
    }

    pub(super) fn scope_dropped(&self) {
        let mut changes = self.changes();
        changes.scopes -= 1;
        self.set(State::SCOPED, changes.scopes > 0);
    }

    pub(super) fn stack_dropped(&self, id: usize) {
        let _outdated = self.changes().plans.remove(&id);
    }

    fn set(&self, bit: u32, on: bool) {
        if on {
            self.state.fetch_or(bit, Relaxed);
        } else {
            self.state.fetch_and(!bit, Relaxed);
        }
    }

    fn changes(&self) -> MutexGuard<'static, Changes> {
        self.resolved().changes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
