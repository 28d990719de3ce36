//! How an [`AsyncNext`](super::AsyncNext) reaches a body that it cannot hold.
//!
//! A wrapper's future must be `Send`, but the body's need not be. So the point keeps the body, and makes it available
//! through a thread-local during each poll of its wrappers.

use std::cell::RefCell;
use std::iter::successors;
use std::task::Context;

/// Polls a body and returns whether it has finished. Called with `None`, it drops the body.
pub(super) type Body<'a> = dyn FnMut(Option<&mut Context<'_>>) -> bool + 'a;

/// A linked list of the bodies that are available on this thread, innermost first. A wrapper may await its `next`
/// inside another point's wrapper, so the outer bodies must stay reachable.
struct BorrowedBody<'a> {
    id: usize,
    body: &'a dyn Fn(Option<&mut Context<'_>>) -> bool,
    outer: Option<&'a BorrowedBody<'a>>,
}

#[cfg(feature = "async-around")]
scoped_tls_hkt::scoped_thread_local!(static INNERMOST: for<'a> &'a BorrowedBody<'a>);

/// Calls `poll` with `body` available under `id`.
pub(super) fn with_body(id: usize, body: &mut Body<'_>, poll: &mut dyn FnMut()) {
    let body = RefCell::new(body);
    with_innermost(|outer| {
        let _body = BorrowedBody { id, body: &|cx| body.borrow_mut()(cx), outer };
        #[cfg(feature = "async-around")]
        return INNERMOST.set(&_body, poll);
        #[cfg(not(feature = "async-around"))]
        poll()
    })
}

/// Passes `cx` to the body that has this id. Returns `None` if that body is not available on this thread.
pub(super) fn reach(id: usize, cx: Option<&mut Context<'_>>) -> Option<bool> {
    with_innermost(|innermost| Some((successors(innermost, |it| it.outer).find(|it| it.id == id)?.body)(cx)))
}

#[inline(always)]
fn with_innermost<T>(f: impl FnOnce(Option<&BorrowedBody<'_>>) -> T) -> T {
    #[cfg(feature = "async-around")]
    if INNERMOST.is_set() {
        return INNERMOST.with(|it| f(Some(it)));
    }
    f(None)
}
