//! Make any Rust function extensible with one attribute.

#![warn(missing_docs)]

mod call;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod error;
mod extension;
mod flow;
mod point;
mod provided;
mod scope;

// What is `pub` in these is reached only through `__private`.
#[allow(missing_docs)]
mod chain;
#[allow(missing_docs)]
mod dispatch;
#[allow(missing_docs)]
mod expansion;

pub use call::Call;
pub use error::{AttachError, ExtensionError};
pub use extensible_macros::{extensible, extension, extension_fn, extensions, reexport};
pub use extension::{Extension, Handle};
pub use flow::{End, Start};
pub use point::{ExtensionInfo, Phase, Point, Tier, points};
pub use provided::provided;
pub use scope::{Scope, ScopeBuilder};

/// What the macros expand to. Not public API: any release may change it.
#[doc(hidden)]
pub mod __private {
    pub use crate::expansion::exports::*;
}
