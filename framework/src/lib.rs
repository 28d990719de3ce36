//! Make any Rust function extensible with one attribute.
//!
//! ```
//! use hookpoint::{extensible, extension};
//!
//! #[extensible]
//! fn shipping(grams: u32) -> u32 {
//!     300 + grams / 10
//! }
//!
//! #[extension(start = shipping)]
//! fn packaging(grams: &mut u32) {
//!     *grams += 50;
//! }
//!
//! #[extension(end = shipping)]
//! fn cap(result: &mut u32) {
//!     *result = (*result).min(1_500);
//! }
//!
//! assert_eq!(shipping(100), 315);
//! assert_eq!(shipping(90_000), 1_500);
//! ```
//!
//! [`#[extensible]`](extensible) makes a function a *point*. Extensions run at its `start`,
//! [`around`](Next) its body or at its `end`. They attach at link time, with [`#[extension]`](extension) or a folder of files
//! given to [`extensions!`]; or at run time, with [`extension_fn!`] or [`install`], for the whole
//! process or one [`Scope`]. All are type-checked. A point with no extension costs one load and a branch.
//!
//! If callers should choose the behaviour and there is one choice at a time, take a closure or a
//! trait object instead. Points are for when many parties, unknown to the host, each add a little.
//!
//! # Features
//!
//! None is on by default, and none changes what a point does.
//!
//! | Feature | Adds |
//! |---|---|
//! | `async-around` | wrappers on async points, with [`AsyncNext`]; it brings one small dependency |
//! | `dynamic` | the `dynamic` module: extensions that attach by key or glob and see JSON, and a trace |
//! | `plugins` | `Plugins`: extensions that users drop in as Python files or executables (Unix only) |
//! | `luau` | plugins in Luau, which run in a sandbox; it needs a C++ compiler |
//! | `clap` | `plugins::Command`: a ready subcommand that lists, trusts, installs and begins plugins |
//! | `schemas` | `Point::shapes`: a JSON Schema for each argument and result, and so types for plugins' authors |
//! | `tracing` | a `DEBUG` span named `extension`, with target `hookpoint`, around each run of one |
//! | `inventory` | registration through `inventory`, for targets that `linkme` lacks |

#![warn(missing_docs)]

mod call;
mod control;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod error;
mod extension;
mod flow;
mod macros;
#[cfg(feature = "plugins")]
pub mod plugins;
mod point;
mod provided;
mod scope;
mod span;
mod stateful;

// What is `pub` in these is reached only through `__private`.
#[allow(missing_docs)]
mod arguments;
#[allow(missing_docs)]
mod around;
#[allow(missing_docs)]
mod chain;
#[allow(missing_docs)]
mod dispatch;
#[allow(missing_docs)]
mod expansion;
#[allow(missing_docs)]
mod instance;
#[allow(missing_docs)]
mod lookup;

pub use around::{AsyncNext, Next};
pub use call::Call;
pub use control::{CheckError, check, disable};
pub use error::{AttachError, ExtensionError};
pub use extension::{Extension, Handle};
pub use flow::{End, Start};
pub use macros::*;
#[cfg(feature = "plugins")]
pub use plugins::Plugins;
pub use point::{ExtensionInfo, Phase, Point, Tier, points, require_guard};
pub use provided::{provide, provided};
pub use scope::{Scope, ScopeBuilder};
pub use stateful::{Install, install};

/// What the macros expand to. Not public API: any release may change it.
#[doc(hidden)]
pub mod __private {
    pub use crate::expansion::exports::*;
}
