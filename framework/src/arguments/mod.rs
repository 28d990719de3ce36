//! How a call's arguments and result are passed to extensions, and what stands in for a generic value.

mod frame;
mod sliced;
mod veil;
mod view;

pub use frame::{Moved, Open, Peek, Read, Same, Write, copy, pick, pin, present};
pub(crate) use sliced::Original;
pub use sliced::{Replaceable, Sliced};
pub use veil::{Hidden, Seen, StandIn, Veil, error_of};
pub use view::{NoView, Printed, Rendered, Shareable, Viewed};
