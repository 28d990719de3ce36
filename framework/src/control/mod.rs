//! What a host does with points at run time: attaching, scopes, disabling, checking and listing.

mod check;
mod extension;
mod instance;
mod listing;
mod scope;
mod scoped_future;
mod stateful;

pub use check::{CheckError, check, disable};
pub use extension::{Extension, Handle, provide};
pub use instance::{EveryMethodNeedsTheOptionScope, instance};
pub use listing::{Point, points, require_guard};
pub use scope::{Scope, ScopeBuilder};
pub use stateful::{Install, install};
