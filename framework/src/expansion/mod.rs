//! The library half of the macros: everything that their output names.

mod attach;
mod check;
mod frame;
mod message;
mod meta;
mod outcome;
mod probe;

#[cfg(feature = "dynamic")]
pub(crate) use meta::Lending;
pub(crate) use meta::Meta;
pub(crate) use probe::Probe;

pub mod exports {
    pub use super::attach::{Checked, Declared, Missing, PointRef, checked};
    pub use super::check::{Access, Target, can_retry, check_async, check_parameter, check_target, index_of, keeps};
    pub use super::frame::{Kept, Moved, Open, Read, Same, Write, copy, pick, pin};
    pub use super::meta::{Hidden, Lending, Meta, Param, Returns};
    pub use super::outcome::Steering;
    pub use super::probe::{Fallback, LastResort, Probe, require_visible_lifetime};
    pub use crate::chain::registry::Item;
    pub use crate::dispatch::{Dispatcher, Lens, Pending, Reply, cannot_retry, carry};
    pub use crate::{__lens as lens, __link as link};
    pub use extensible_macros::{Extension as DeriveExtension, tree_extension};
    pub use std::{borrow::Cow, boxed::Box, sync::Arc};

    #[cfg(feature = "dynamic")]
    pub use crate::dynamic::codec::{JsonFallback, Reading, ResultCodec, Writing};
    #[cfg(feature = "inventory")]
    pub use inventory;
    #[cfg(not(feature = "inventory"))]
    pub use {crate::chain::registry::HOOKPOINT_0_1_ITEMS, linkme};
}
