//! How a call's arguments and result are passed to extensions, and what stands in for a generic value.

mod frame;
mod sliced;
mod veil;
mod view;

pub(crate) use sliced::Original;
#[cfg(feature = "dynamic")]
pub(crate) use sliced::Sliced;
pub(crate) use veil::{Hidden, Keeping, Veil};

pub mod exports {
    pub use super::frame::{Moved, Open, Peek, Read, Same, Write, copy, pick, pin, present};
    pub use super::sliced::{Replaceable, Sliced};
    pub use super::veil::{Hidden, Seen, StandIn, Veil, Veiled, Visible, error_of};
    pub use super::view::{NoView, Printed, Rendered, Shareable, Viewed};
}
