//! The trust gate: which bytes a plugin has, which of them the user has reviewed, and where that is recorded.

mod copies;
mod digest;
pub mod project;
mod review;
mod snapshot;
mod store;

pub use digest::digest;
pub use review::{Review, ReviewedFile};
pub use snapshot::{File, Snapshot, Unread};
pub use store::{Disabled, Store, Trusted, is_absent};
