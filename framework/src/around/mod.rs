//! Wrappers: extensions that run the body inside their own call or poll.
//!
//! A point calls only its outermost wrapper's hook. That hook copies the arguments that it reads and hands
//! the frame on to the next, so the nesting is compiled with the wrappers and not with every point.

mod keeping;
mod later;
mod local_token;
mod now;
mod polling;

pub use keeping::{Veiled, Visible};
pub use later::{AsyncNext, around_later, nest_later};
pub use now::{Next, around, around_hidden, nest};

pub fn copy_of_call(call: &crate::call::Call) -> crate::call::Call {
    call.copy()
}
