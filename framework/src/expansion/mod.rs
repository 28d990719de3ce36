//! The library half of the macros: everything that their output names.

mod attach;
mod check;
mod message;
mod meta;
mod outcome;
mod probe;

pub(crate) use attach::{Missing, PointRef};
#[cfg(feature = "plugins")]
pub(crate) use meta::Param;
pub(crate) use meta::{Meta, Passing};
pub(crate) use probe::{Probe, Probed};

pub mod exports {
    pub use super::attach::{Attach, Checked, Missing, PointRef, checked};
    pub use super::check::*;
    pub use super::meta::{Meta, Param, Passing, Returns};
    pub use super::outcome::{is_halted, may_change_arguments};
    pub use super::probe::{
        CannotKeep, Fallback, LastResort, Probe, Probed, lent_to_extensions, require_visible_lifetime,
    };
    pub use crate::arguments::exports::*;
    pub use crate::around::copy_of_call;
    pub use crate::chain::link::{Item, exports::*};
    pub use crate::chain::{Declared, Fusion};
    pub use crate::dispatch::{Dispatcher, Newest, ParksNothing, Running, Slot, cold_path, ruled_out, take};
    pub use crate::instance::EveryMethodNeedsTheOptionScope;
    pub use crate::lookup::{Reachable, Unanchored, reachable};
    pub use crate::{
        __dispatcher as dispatcher, __link as link, __meta_with_forms as meta_with_forms,
        __point_of_trait as point_of_trait, __point_of_type as point_of_type,
    };
    pub use extensible_macros::{Extension as DeriveExtension, tree_extension};
    pub use std::{borrow::Cow, boxed::Box, sync::Arc, vec::Vec};

    #[cfg(feature = "dynamic")]
    pub use crate::dynamic::lens::{Exchange, NoJson, NotAResult};
    #[cfg(feature = "schemas")]
    pub use crate::dynamic::schema::{Form, NoForm};
}
