//! How a call's arguments and result are passed to extensions, and what stands in for a generic value.

mod frame;
mod lasting;
mod pick;
mod sliced;
mod substitute;
mod veil;
mod view;

pub use frame::{Moved, Open, Peek, Read, Same, Write, copy, pin, present};
pub use lasting::{copy_view, lend_view};
pub(crate) use pick::PLACES;
pub use pick::{Index, Named};
pub(crate) use sliced::Original;
pub use sliced::{Replaceable, Sliced};
pub use substitute::{NoSubstitute, Substitutable, Substitute};
pub use veil::{Hidden, Seen, StandIn, Veil, error_of};
pub use view::{NoView, Printed, Rendered, Shareable, Viewed};
