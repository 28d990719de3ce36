//! Lending a call's values to extensions, and what they get in place of a value that is generic.

mod frame;
mod sliced;
mod veil;
mod view;

pub(crate) use sliced::Original;
#[cfg(feature = "dynamic")]
pub(crate) use sliced::Sliced;
pub(crate) use veil::{Keeping, Veil};

pub mod exports {
    pub use super::frame::{Moved, Open, Peek, Read, Same, Write, copy, pick, pin, present};
    pub use super::sliced::{Replaceable, Sliced};
    pub use super::veil::{Hidden, Seen, StandIn, Veil, Veiled, Visible, error_of};
    pub use super::view::{NoView, Printed, Rendered, Shareable, Viewed};
}
