//! Plain data: what describes a point and an extension, and what steers a call. It runs nothing.

mod error;
mod flow;
mod hints;
mod info;
mod meta;
mod probe;
mod span;
mod stopwatch;

pub use error::{AttachError, ExtensionError};
pub use flow::{Effect, End, Role, Start};
pub use hints::{cold_path, ruled_out, take};
pub use info::{ExtensionInfo, Phase, Tier};
pub(crate) use meta::Description;
#[cfg(feature = "schemas")]
pub use meta::{BorrowsFn, Form, SchemaFn};
pub use meta::{History, Meta, Param, Passing, Returns};
pub use probe::{Probe, Probed};
pub(crate) use span::{InSpan, Span};
pub(crate) use stopwatch::Stopwatch;
