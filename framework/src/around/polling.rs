//! How an [`AsyncNext`](super::AsyncNext) reaches a body that it cannot hold.
//!
//! A wrapper's future must be `Send` and the body's need not be. So the point keeps the body, and lends
//! it through a thread-local for the length of each poll of its wrappers.

use std::cell::RefCell;
use std::task::Context;

/// Polls a body and tells whether it has finished. Given no context, it drops the body.
pub(super) type Body<'a> = dyn FnMut(Option<&mut Context<'_>>) -> bool + 'a;

/// Finds the body that has an id, and passes the context on. `None` if no such body is lent.
type Bodies<'a> = dyn Fn(usize, Option<&mut Context<'_>>) -> Option<bool> + 'a;

#[cfg(feature = "async-around")]
scoped_tls_hkt::scoped_thread_local!(static LENT: for<'a> &'a Bodies<'a>);

/// Calls `poll` with `body` lent under `id`.
pub(super) fn lend(id: usize, body: &mut Body<'_>, poll: &mut dyn FnMut()) {
    let body = RefCell::new(body);
    // A wrapper may await its `next` inside another point's wrapper, so outer bodies stay within reach.
    with_lent(&mut |outer| {
        let bodies: &Bodies<'_> =
            &|wanted, cx| if wanted == id { Some(body.borrow_mut()(cx)) } else { outer(wanted, cx) };
        #[cfg(feature = "async-around")]
        LENT.set(bodies, &mut *poll);
        #[cfg(not(feature = "async-around"))]
        let _ = (bodies, &poll);
    });
}

pub(super) fn reach(id: usize, mut cx: Option<&mut Context<'_>>) -> Option<bool> {
    let mut answer = None;
    with_lent(&mut |bodies| answer = bodies(id, cx.take()));
    answer
}

#[inline]
fn with_lent(f: &mut impl FnMut(&Bodies<'_>)) {
    #[cfg(feature = "async-around")]
    if LENT.is_set() {
        return LENT.with(|bodies| f(bodies));
    }
    f(&|_, _| None);
}
