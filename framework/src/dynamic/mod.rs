//! Extensions that attach by key or glob and see values as JSON, and a trace of what extensions do.
//!
//! An argument or result is readable if its type implements `Serialize`, and writable if it implements `Deserialize`.
//! Other values are absent. The host needs no bounds and no derives.
//!
//! ```
//! use hookpoint::{dynamic, extensible};
//!
//! #[extensible(module = "shop")]
//! fn shipping(grams: u32) -> u32 {
//!     300 + grams / 10
//! }
//!
//! let packaging = dynamic::start("shop::*").asks(["grams"]).build(|view| {
//!     if let Some(grams) = view.get("grams").and_then(|grams| grams.as_u64()) {
//!         view.set("grams", grams + 50);
//!     }
//!     Ok(())
//! })?;
//!
//! let _handle = packaging.register();
//! assert_eq!(shipping(100), 315);
//! # Ok::<(), hookpoint::AttachError>(())
//! ```

#[allow(missing_docs)]
mod abilities;
mod borrowing;
mod builder;
pub(crate) mod byte_lists;
#[cfg(feature = "plugins")]
pub(crate) mod finite;
pub(crate) mod handler;
#[allow(missing_docs)]
pub(crate) mod lens;
#[allow(missing_docs)]
mod readable;
pub(crate) mod reader;
#[cfg(feature = "schemas")]
#[allow(missing_docs)]
pub(crate) mod schema;
#[cfg(feature = "schemas")]
mod shape;
mod steps;
mod trace;
mod tracer;
pub(crate) mod values;
mod view;
pub(crate) mod write_back;

pub use builder::{Builder, end, start};
#[doc(no_inline)]
pub use serde_json::Value;
#[cfg(feature = "schemas")]
pub use shape::Shape;
pub use trace::{Change, Step, trace};
pub use view::View;

pub use crate::data::Effect;
