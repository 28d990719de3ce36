//! Ctrl-C for the code that blocks its thread, which dropping a future cannot reach.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

/// While the front end has this set, waits for plugins and for the store end, and no tool starts.
///
/// It is a bare flag so that a signal handler can set it.
pub static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}
