//! Ctrl-C for the code that blocks its thread, which dropping a future cannot reach.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Returns the flag that a front end sets on Ctrl-C, and clears once the work has stopped.
///
/// While it is set, waits for plugins and for the store are cut short in the whole process, and no tool starts. It is
/// a bare flag so that a signal handler can set it.
pub fn interrupt_flag() -> &'static Arc<AtomicBool> {
    &INTERRUPTED
}

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}
