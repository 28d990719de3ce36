//! Everything that plugins use of the rest of the framework. No other file of this folder imports from outside it.

pub(super) use crate::call::Call;
pub(super) use crate::chain::{Action, Attached, Entry, Site, registry};
pub(super) use crate::control::{Handle, Point, points};
#[cfg(feature = "schemas")]
pub(super) use crate::data::SchemaFn;
pub(super) use crate::data::{AttachError, ExtensionError, ExtensionInfo, Phase, Tier};
#[cfg(feature = "luau")]
pub(super) use crate::dynamic::byte_lists::{ByteLists, Places, Turn};
pub(super) use crate::dynamic::finite;
pub(super) use crate::dynamic::handler::{Answer, Changes, Handler, LaterAnswer, Rejection, Responder};
pub(super) use crate::dynamic::reader::Reader;
#[cfg(feature = "schemas")]
pub(super) use crate::dynamic::schema::generator;
pub(super) use crate::dynamic::values::{Asked, Values};
#[cfg(feature = "luau")]
pub(super) use crate::dynamic::write_back::is_same_json;
