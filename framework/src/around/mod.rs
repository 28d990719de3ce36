//! Wrappers: extensions that run the body inside their own call or poll.
//!
//! A point calls only its outermost wrapper's hook. That hook copies the arguments that it reads and hands
//! the frame on to the next, so the nesting is compiled with the wrappers and not with every point.

mod later;
mod local_token;
mod now;
mod observer;
mod polling;

pub use later::AsyncNext;
pub use now::Next;
pub(crate) use now::Once;

pub fn copy_of_call(call: &crate::Call) -> crate::Call {
    call.copy()
}
