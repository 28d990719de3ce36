//! The scopes in effect on this thread.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Entry, IdMap, Layer, Site};

thread_local! {
    /// It has no destructor, so that scopes work in those of other thread-locals. It is empty once every scope is left.
    static CURRENT: ManuallyDrop<RefCell<Option<Arc<Stack>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Nested scopes, outermost first.
pub(crate) struct Stack {
    /// A counter and not the address, which a later stack could reuse while a call still holds a plan for this one.
    pub(super) id: usize,
    /// Whether this stack has been used as the scope of an instance.
    pub(super) was_instance: AtomicBool,
    layers: Vec<Arc<Layer>>,
    /// The sites that have cached a plan for this stack, by id.
    planned: Mutex<IdMap<usize, &'static Site>>,
}

/// Restores the outer stack when dropped.
pub(crate) struct Entered(Option<Arc<Stack>>);

impl Stack {
    /// The id that stands for being in no scope.
    pub(super) const NO_ID: usize = 0;

    pub(crate) fn of(layers: Vec<Arc<Layer>>) -> Arc<Self> {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(Stack::NO_ID + 1);
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            was_instance: AtomicBool::new(false),
            layers,
            planned: Mutex::default(),
        })
    }

    #[inline]
    pub(super) fn current_id() -> usize {
        CURRENT.with(|current| current.borrow().as_ref().map_or(Self::NO_ID, |stack| stack.id))
    }

    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.with(|current| current.borrow().clone())
    }

    pub(crate) fn enter(stack: Option<Arc<Self>>) -> Entered {
        Entered(replace_current(stack))
    }

    /// Nests `inner` inside `outer`. A layer that is already in effect is not added again.
    pub(crate) fn nest(outer: Option<Arc<Self>>, inner: Option<Arc<Self>>) -> Option<Arc<Self>> {
        let (Some(above), Some(below)) = (&outer, &inner) else { return outer.or(inner) };
        let is_new = |layer: &&Arc<Layer>| !above.layers.iter().any(|other| Arc::ptr_eq(layer, other));
        let mut new = below.layers.iter().filter(is_new).peekable();
        if new.peek().is_none() {
            return outer;
        }
        Some(Self::of(above.layers.iter().chain(new).cloned().collect()))
    }

    pub(crate) fn changes(&self, site: &Site) -> bool {
        self.layers.iter().any(|layer| layer.changes(site))
    }

    /// Applies `stacks` to the entries of a new plan, which `site` then caches until one of the stacks is dropped. No
    /// layer is applied twice.
    pub(super) fn apply<'s>(
        stacks: impl Iterator<Item = &'s Self>,
        site: &'static Site,
        entries: &mut Vec<Arc<Entry>>,
    ) {
        let mut layers: Vec<&Layer> = Vec::new();
        for stack in stacks {
            stack.planned.lock().unwrap_or_else(PoisonError::into_inner).insert(site.id(), site);
            for layer in &stack.layers {
                if !layers.iter().any(|other| std::ptr::eq(&**layer, *other)) {
                    layers.push(layer);
                }
            }
        }
        Layer::apply(&layers, site, entries);
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        let planned = self.planned.get_mut().unwrap_or_else(PoisonError::into_inner);
        for site in planned.values() {
            site.stack_dropped(self.id, *self.was_instance.get_mut());
        }
    }
}

fn replace_current(stack: Option<Arc<Stack>>) -> Option<Arc<Stack>> {
    CURRENT.with(|current| current.replace(stack))
}

impl Drop for Entered {
    fn drop(&mut self) {
        replace_current(self.0.take());
    }
}
