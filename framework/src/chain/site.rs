//! The run-time state of one point.

use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::lease::{Lease, Leased};
use super::{Attached, Entry, IdMap, Plan, PlanRef, Stack, State, registry};
use crate::expansion::Meta;

/// A site is the part of a point's static that does not depend on its types. It tracks which extensions are attached,
/// and gives each call its plan.
pub struct Site {
    /// The bits of a [`State`]. It is zero when there is nothing to run.
    state: AtomicU32,
    pub(crate) meta: &'static Meta,
    /// `ManuallyDrop` saves compiling a destructor for each point's static.
    resolved: ManuallyDrop<OnceLock<&'static Resolved>>,
}

/// The part of a site that is computed on first use, so that it takes no room in the binary.
struct Resolved {
    key: Cow<'static, str>,
    linked: &'static Plan,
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
    pub(crate) const fn new(meta: &'static Meta) -> Self {
        Self { state: AtomicU32::new(State::UNRESOLVED), meta, resolved: ManuallyDrop::new(OnceLock::new()) }
    }

    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.state.load(Relaxed) == 0
    }

    #[inline]
    pub(crate) fn state(&self) -> State {
        // `Acquire`, because a thread that sees the shortcut bit must also see the shortcut's hooks.
        State(self.state.load(Acquire).into())
    }

    /// The site's address, which tells apart points that share a key.
    pub(crate) fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn key(&self) -> &'static str {
        &self.resolved().key
    }

    /// Every linked entry, including those that run only under a profile.
    pub(crate) fn linked(&self) -> &'static [Arc<Entry>] {
        registry::linked_to(self)
    }

    /// Whether an extension of this name is linked, or attached here and now, even if it is turned off.
    pub(crate) fn knows(&'static self, name: &str) -> bool {
        let has_name = |entry: &Arc<Entry>| entry.is_extension() && entry.info.name == name;
        self.linked().iter().chain(self.plan().entries()).any(has_name)
            || self.changes().registered.iter().any(has_name)
    }

    fn always_linked(&self) -> impl Iterator<Item = Arc<Entry>> + use<> {
        self.linked().iter().filter(|entry| entry.profile.is_none()).cloned()
    }

    #[inline]
    fn resolved(&self) -> &'static Resolved {
        self.resolved.get_or_init(|| {
            let linked = &*Box::leak(Box::new(Plan::new(self.meta, self.always_linked().collect())));
            let state =
                if linked.entries().next().is_none() { 0 } else { linked.lay_shortcut().unwrap_or(State::LINKED) };
            self.state.store(state, Release);
            // `module_path!()` spells a module `r#type`; its folder and key are `type`.
            let written = self.meta.key;
            let key = if written.contains("r#") { written.replace("r#", "").into() } else { written.into() };
            Box::leak(Box::new(Resolved { key, linked, version: AtomicUsize::new(0), changes: Mutex::default() }))
        })
    }

    #[inline]
    pub(crate) fn linked_plan(&self) -> &'static Plan {
        self.resolved().linked
    }

    /// The plan for a call that begins on this thread now.
    #[inline]
    pub(crate) fn plan(&'static self) -> PlanRef {
        let resolved = self.resolved();
        let state = self.state.load(Relaxed);
        let stack = if state & State::SCOPED == 0 { Stack::NO_ID } else { Stack::current_id() };
        if stack == Stack::NO_ID && state & State::REGISTERED == 0 {
            return PlanRef::Linked(resolved.linked);
        }
        let lease = Lease::find((self.id(), stack, Stack::NO_ID), resolved.version.load(Relaxed));
        PlanRef::Leased(lease.unwrap_or_else(|| self.lease(stack, None)))
    }

    /// Like `plan`, for a call on an instance that has the scopes `instance`. It returns `None` if those scopes do not
    /// change this point.
    pub(crate) fn plan_on(&'static self, instance: &Stack) -> Option<Arc<Lease>> {
        if self.state.load(Relaxed) & State::SCOPED == 0 || !instance.changes(self) {
            return None;
        }
        let stack = Stack::current_id();
        let lease = Lease::find((self.id(), stack, instance.id), self.resolved().version.load(Relaxed));
        Some(lease.unwrap_or_else(|| self.lease(stack, Some(instance))))
    }

    /// The slow path, which a thread takes on its first call after each change.
    #[cold]
    fn lease(&'static self, stack_id: usize, instance: Option<&Stack>) -> Arc<Lease> {
        let stack = Stack::current().filter(|_| stack_id != Stack::NO_ID);
        let instance_id = instance.map_or(Stack::NO_ID, |instance| instance.id);
        let Changes { registered, plans, .. } = &mut *self.changes();
        let leased = plans.entry(stack_id).or_default().entry(instance_id).or_insert_with(|| {
            let mut entries = self.always_linked().chain(registered.iter().cloned()).collect();
            instance.inspect(|instance| instance.was_instance.store(true, Relaxed));
            // The thread's scopes are applied last, so that a test can replace an instance's extensions.
            Stack::apply(instance.into_iter().chain(stack.as_deref()), self, &mut entries);
            Leased::new(Plan::new(self.meta, entries))
        });
        leased.lease((self.id(), stack_id, instance_id), self.resolved().version.load(Relaxed))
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

    pub(super) fn stack_dropped(&self, id: usize, was_instance: bool) {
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

    fn changes(&self) -> MutexGuard<'static, Changes> {
        self.resolved().changes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
