//! What a plugin's earlier calls have done, from which later calls save work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const NONE: usize = usize::MAX;

pub struct Habits {
    /// For each extension, the index of the parameter that it is expected to read first.
    first_reads: Vec<AtomicUsize>,
    /// Whether any call has read `call`. Until then, there is nothing to forget when a call ends.
    uses_call: AtomicBool,
}

impl Habits {
    pub fn new(extensions: usize) -> Self {
        Self { first_reads: (0..extensions).map(|_| AtomicUsize::new(NONE)).collect(), uses_call: false.into() }
    }

    pub fn first_read(&self, extension: usize) -> Option<usize> {
        Some(self.first_reads[extension].load(Relaxed)).filter(|index| *index != NONE)
    }

    pub fn note_first_read(&self, extension: usize, index: usize) {
        self.first_reads[extension].store(index, Relaxed);
    }

    pub fn uses_call(&self) -> bool {
        self.uses_call.load(Relaxed)
    }

    pub fn note_use_of_call(&self) {
        self.uses_call.store(true, Relaxed);
    }
}
