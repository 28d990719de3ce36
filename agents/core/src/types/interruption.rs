//! Ctrl-C for the code that blocks its thread, which dropping a future cannot reach.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

/// Set by the front end on Ctrl-C. While it is set, waits for plugins and for the store are cut short, and no tool
/// starts.
///
/// It is a bare flag so that a signal handler can set it.
pub static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}
