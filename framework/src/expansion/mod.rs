//! The library half of the macros: everything that their output names.

mod attach;
mod check;
mod frame;
mod message;
mod meta;
mod outcome;
mod probe;

pub(crate) use attach::PointRef;
pub(crate) use meta::Meta;
pub(crate) use probe::Probe;
#[cfg(feature = "dynamic")]
pub(crate) use {meta::Lending, probe::Lent};

pub mod exports {
    pub use super::attach::{Attach, Checked, Missing, PointRef, checked};
    pub use super::check::{Access, Target, can_retry, check_async, check_parameter, check_target, index_of, keeps};
    pub use super::frame::{Moved, Open, Read, Same, Write, copy, pick, pin, present};
    pub use super::meta::{Hidden, Lending, Meta, Param, Returns};
    pub use super::outcome::{is_halted, may_change_arguments};
    pub use super::probe::{CannotKeep, Fallback, LastResort, Lent, Probe, require_visible_lifetime};
    pub use crate::chain::{Declared, Fusion, registry::Item};
    pub use crate::dispatch::{Dispatcher, Newest, Running, Slot, ruled_out};
    pub use crate::{__dispatcher as dispatcher, __link as link};
    pub use extensible_macros::{Extension as DeriveExtension, tree_extension};
    pub use std::{borrow::Cow, boxed::Box, sync::Arc};

    #[cfg(feature = "dynamic")]
    pub use crate::dynamic::lens::{Exchange, NoJson, NotAResult};
    #[cfg(feature = "inventory")]
    pub use inventory;
    #[cfg(not(feature = "inventory"))]
    pub use {crate::chain::registry::HOOKPOINT_0_1_ITEMS, linkme};
}
