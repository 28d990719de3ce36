//! A future that is inside a scope whenever its code runs: as it is made, polled and dropped.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;

use super::Scope;
use crate::chain::Stack;

pub(crate) fn new<F: IntoFuture>(scope: Scope, future: F) -> impl Future<Output = F::Output> {
    let mut unstarted = Unstarted { scope, future: Some(future) };
    async move {
        let Unstarted { scope, future } = &mut unstarted;
        let future = pin!(scope.run(|| future.take().map(F::into_future)));
        let mut started = Started { scope, future };
        let mut outer = None;
        let mut nested = scope.stack_within(None);
        poll_fn(|cx| {
            // Plans are cached per stack, so reuse the nested stack for as long as the outer one stays the same.
            let current = Stack::current();
            if current.as_ref().map(Arc::as_ptr) != outer.as_ref().map(Arc::as_ptr) {
                nested = scope.stack_within(current.clone());
                outer = current;
            }
            scope.run_on(nested.clone(), || {
                let poll = started.future.as_mut().as_pin_mut().expect("a finished future is not polled").poll(cx);
                if poll.is_ready() {
                    started.future.set(None);
                }
                poll
            })
        })
        .await
    }
}

/// Holds the future until the first poll.
struct Unstarted<F> {
    scope: Scope,
    future: Option<F>,
}

impl<F> Drop for Unstarted<F> {
    fn drop(&mut self) {
        if let Some(future) = self.future.take() {
            self.scope.run(|| drop(future));
        }
    }
}

/// Refers to the pinned future until it has finished.
struct Started<'a, F> {
    scope: &'a Scope,
    future: Pin<&'a mut Option<F>>,
}

impl<F> Drop for Started<'_, F> {
    fn drop(&mut self) {
        if self.future.is_some() {
            self.scope.run(|| self.future.set(None));
        }
    }
}
