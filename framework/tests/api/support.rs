//! Shared by the tests.

use std::cell::RefCell;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

thread_local! {
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn log(event: impl ToString) {
    LOG.with_borrow_mut(|log| log.push(event.to_string()));
}

/// Takes what this thread has logged.
pub fn logged() -> Vec<String> {
    LOG.take()
}

/// Runs a future that waits for nothing but its next poll.
pub fn finish<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
    }
}

/// Is pending once.
pub async fn pause() {
    let mut paused = false;
    std::future::poll_fn(|cx| {
        cx.waker().wake_by_ref();
        if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await
}

pub fn point(key: &str) -> hookpoint::Point {
    hookpoint::points().find(|point| point.key() == key).unwrap_or_else(|| panic!("no point `{key}`"))
}

/// Polls a future until it waits, then drops it.
pub fn abandon(future: impl Future) {
    assert!(pin!(future).poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

/// A scope with these extensions.
pub fn scope(extensions: impl IntoIterator<Item = hookpoint::Extension>) -> hookpoint::Scope {
    extensions.into_iter().fold(hookpoint::Scope::builder(), hookpoint::ScopeBuilder::add).build().unwrap()
}

/// Logs its text when it is dropped.
pub struct Dropped(pub &'static str);

impl Drop for Dropped {
    fn drop(&mut self) {
        log(self.0);
    }
}
