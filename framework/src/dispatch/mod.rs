//! Running a call's extensions.
//!
//! A point has one hook type, `H`: a `dyn Fn` over a frame of references to its arguments, the
//! [`Call`](crate::Call), and a [`Slot`] for its result. Whatever is generic in that type is compiled again
//! for each point, so `typed` and `waiting` do as little as they can. The rest is compiled once:
//! `cursor` has the rules, `run` follows them, and `watch` surrounds a step that needs more than a call.

mod cursor;
mod run;
mod typed;
mod waiting;
mod watch;

pub(crate) use cursor::Cursor;
#[cfg(feature = "dynamic")]
pub(crate) use run::Frame;
pub(crate) use run::Mode;
pub use run::{Run, Running};
pub use typed::{Dispatcher, Newest, Slot, ruled_out, take};
pub(crate) use typed::{HAS_SHORTCUTS, Shortcut, downcast};
pub use waiting::{Later, Park, ParksAll, ParksNothing, ParksSuccess, Rest};
