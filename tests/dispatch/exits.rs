//! Ending a call in each possible way, and checking that the values it held are dropped once, in reverse order.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::task::{Context, Waker};

use hookpoint::Call;

thread_local! {
    static HELD: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
    static DROPPED: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
    /// How many events may pass before one panics.
    static FUSE: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Held(u64);

impl Drop for Held {
    fn drop(&mut self) {
        DROPPED.with_borrow_mut(|dropped| dropped.push(self.0));
    }
}

pub fn hold(call: &mut Call, id: u64) {
    HELD.with_borrow_mut(|held| held.push(id));
    call.hold(Held(id));
}

pub fn log(event: String) {
    if FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0) {
        resume_unwind(Box::new(()));
    }
    crate::support::log(event);
}

/// Makes one call, and checks that everything it held was dropped in reverse order.
pub fn dropping_all<T>(call: impl FnOnce() -> T) -> T {
    let result = call();
    assert_eq!(DROPPED.take(), Vec::from_iter(HELD.take().into_iter().rev()));
    result
}

pub fn panic_after<T>(events: usize, call: impl FnOnce() -> T) {
    FUSE.set(Some(events));
    if let Err(panic) = dropping_all(|| catch_unwind(AssertUnwindSafe(call))) {
        assert!(panic.is::<()>());
    }
    FUSE.set(None);
}

pub fn cancel_after(polls: usize, call: impl Future) {
    dropping_all(|| {
        let mut call = pin!(call);
        (0..polls).any(|_| call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready())
    });
}
