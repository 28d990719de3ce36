//! The scopes in effect on this thread.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use super::{Entry, Layer, Plan, Site};

thread_local! {
    static CURRENT: RefCell<Option<Arc<Stack>>> = const { RefCell::new(None) };
}

/// Nested scopes, outermost first, and the plans that they have led to.
pub(crate) struct Stack {
    layers: Vec<Arc<Layer>>,
    plans: RwLock<BTreeMap<usize, Arc<Plan>>>,
}

/// Restores the outer stack when dropped.
pub(crate) struct Entered(Option<Arc<Stack>>);

impl Stack {
    pub(crate) fn of(layers: Vec<Arc<Layer>>) -> Arc<Self> {
        Arc::new(Self { layers, plans: RwLock::default() })
    }

    pub(crate) fn current() -> Option<Arc<Self>> {
        // A point may be called from a thread-local's destructor, when this one is gone.
        CURRENT.try_with(|current| current.borrow().clone()).unwrap_or_default()
    }

    pub(crate) fn enter(stack: Option<Arc<Self>>) -> Entered {
        Entered(replace_current(stack))
    }

    /// A layer that is already in effect is not applied twice.
    pub(crate) fn nest(outer: Option<Arc<Self>>, inner: Option<Arc<Self>>) -> Option<Arc<Self>> {
        let (Some(above), Some(below)) = (&outer, &inner) else { return outer.or(inner) };
        let is_new = |layer: &&Arc<Layer>| !above.layers.iter().any(|other| Arc::ptr_eq(layer, other));
        let mut new = below.layers.iter().filter(is_new).peekable();
        if new.peek().is_none() {
            return outer;
        }
        Some(Self::of(above.layers.iter().chain(new).cloned().collect()))
    }

    pub(super) fn changes(&self, site: &Site) -> bool {
        self.layers.iter().any(|layer| layer.changes(site))
    }

    pub(super) fn plan(
        &self,
        site: &Site,
        linked: impl Iterator<Item = Arc<Entry>>,
        registered: Vec<Arc<Entry>>,
    ) -> Arc<Plan> {
        // A cached plan would go stale, and keep a closure alive, once its handle is dropped.
        let lasting = registered.is_empty();
        if lasting && let Some(plan) = self.plans.read().unwrap_or_else(PoisonError::into_inner).get(&site.id()) {
            return Arc::clone(plan);
        }
        let mut entries = linked.chain(registered).collect();
        Layer::apply(&self.layers, site, &mut entries);
        let plan = Arc::new(Plan::new(entries));
        if lasting {
            self.plans.write().unwrap_or_else(PoisonError::into_inner).insert(site.id(), Arc::clone(&plan));
        }
        plan
    }
}

fn replace_current(stack: Option<Arc<Stack>>) -> Option<Arc<Stack>> {
    CURRENT.try_with(|current| current.replace(stack)).unwrap_or_default()
}

impl Drop for Entered {
    fn drop(&mut self) {
        replace_current(self.0.take());
    }
}
