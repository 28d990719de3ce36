//! Numbering the calls of points, so that a runtime can keep a plugin's `call` from start to end.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use crate::plugins::base::Call;
use crate::plugins::lock;

/// The numbers of the calls that have ended, but whose `call` state one runtime has not discarded yet.
#[derive(Default)]
pub struct CallStates(Arc<Mutex<Vec<u64>>>);

/// Stored in a `Call`: the call's number, and the runtimes that keep state under that number.
struct Numbered {
    number: u64,
    keepers: Vec<Weak<Mutex<Vec<u64>>>>,
}

impl CallStates {
    pub fn number_of(&self, call: &mut Call) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        if call.get::<Numbered>().is_none() {
            call.insert(Numbered { number: NEXT.fetch_add(1, Relaxed), keepers: Vec::new() });
        }
        let numbered = call.get_mut::<Numbered>().expect("it was just inserted");
        if !numbered.keepers.iter().any(|keeper| keeper.as_ptr() == Arc::as_ptr(&self.0)) {
            numbered.keepers.push(Arc::downgrade(&self.0));
        }
        numbered.number
    }

    pub fn take_ended(&self) -> Vec<u64> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Drop for Numbered {
    fn drop(&mut self) {
        self.keepers.iter().filter_map(Weak::upgrade).for_each(|ended| lock(&ended).push(self.number));
    }
}
