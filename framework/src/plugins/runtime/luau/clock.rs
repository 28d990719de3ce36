//! A timer thread that wakes whatever has to check a deadline. It sleeps while no plugin runs.

use std::sync::{LazyLock, mpsc};
use std::task::Waker;
use std::thread;

use crate::plugins::runtime::wait::SLICE;

static WAKERS: LazyLock<mpsc::Sender<Waker>> = LazyLock::new(|| {
    let (sender, wakers) = mpsc::channel::<Waker>();
    let tick = move || {
        while let Ok(first) = wakers.recv() {
            thread::sleep(SLICE);
            // Collect the wakers first, since one that is woken may register again at once.
            Vec::from_iter([first].into_iter().chain(wakers.try_iter())).into_iter().for_each(Waker::wake);
        }
    };
    let _ = thread::Builder::new().name("plugin clock".into()).spawn(tick);
    sender
});

/// Wakes `waker` within about 20 ms. If the thread could not start, it wakes at once, which is slow but still enforces
/// every limit.
pub fn wake_soon(waker: Waker) {
    if let Err(mpsc::SendError(waker)) = WAKERS.send(waker) {
        waker.wake();
    }
}
