//! Running a call's extensions.
//!
//! A *hook* is the closure through which a point calls an extension. Each point has one hook type, `H`: a `dyn Fn` that
//! takes a frame of references to the arguments, the [`Call`](crate::Call), and a [`Slot`] for the result.
//!
//! Code that is generic over `H` is compiled again for each point, so `typed` and `waiting` do as little as they can.
//! The rest is compiled once: `cursor` has the rules, `run` follows them, and `watch` handles a step that needs more
//! than a plain function call.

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
pub use typed::{Dispatcher, Newest, Slot, cold_path, ruled_out, take};
pub(crate) use typed::{HAS_SHORTCUTS, Shortcut, downcast};
pub use waiting::{Later, Park, ParksAll, ParksNothing, ParksSuccess, Rest};
