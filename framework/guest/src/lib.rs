//! Build Hookpoint extensions as a WebAssembly plugin, for a host that is already built.
//!
//! Depend on this crate under the name `hookpoint`, and the files of a `_functions/` tree need no change:
//!
//! ```toml
//! [lib]
//! crate-type = ["cdylib"]
//!
//! [dependencies]
//! hookpoint = { package = "hookpoint-guest", git = "…" }
//! ```
//!
//! `cargo build --release --target wasm32-unknown-unknown` then gives one file, which the host's `plugins add` installs.
//! The host's `plugins new --rust NAME POINT` writes such a crate.
//!
//! ```
//! # extern crate hookpoint_guest as hookpoint;
//! /// The fields that this plugin needs. The host's `Order` may have more, and keeps them.
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Order {
//!     item: String,
//! }
//!
//! #[hookpoint::extension(start = shop::checkout)]
//! fn trim(order: &mut Order) {
//!     order.item = order.item.trim().to_owned();
//! }
//!
//! // An extension is a plain function, so a test calls it.
//! let mut order = Order { item: " tea ".into() };
//! trim(&mut order);
//! assert_eq!(order.item, "tea");
//! ```
//!
//! Parameters are read by name through serde, and the host checks their names when it loads the module. A module is
//! sandboxed: it reaches its host through [`host`], [`settings`], [`has_point`] and [`log`], and nothing else. The
//! repository's `docs/plugins/rust.md` lists what differs from a linked extension.

#![warn(missing_docs)]

mod abi;
mod call;
mod flow;
pub mod host;
mod outcome;
pub mod testing;
mod values;

pub use call::Call;
/// Makes a function an extension of the module.
///
/// In a tree it needs no options. Elsewhere give `start` or `end`, with the point's whole key, and perhaps `order`. It
/// also takes `guard`, `optional`, `before`, `after` and `crate`, as a linked extension does.
pub use extensible_macros::guest_extension as extension;
/// Makes each file of a `_functions/` tree an extension of the module.
///
/// The path starts at `Cargo.toml`. The crate needs a `build.rs` that prints `cargo::rerun-if-changed=` and that path.
pub use extensible_macros::guest_extensions as extensions;
pub use flow::{End, ExtensionError, Start};
pub use host::{has_point, log, settings};
#[doc(no_inline)]
pub use serde_json::{Value, json};

/// What the macros expand to. Not public API: any release may change it.
#[doc(hidden)]
pub mod __private {
    pub use extensible_macros::guest_tree_extension as tree_extension;

    pub use crate::__export as export;
    pub use crate::call::{keep_call, resume_call};
    pub use crate::outcome::{AnyKind, Outcome, Probe, read_error};
    pub use crate::values::{Stored, read, report_panics, see, write};
}
