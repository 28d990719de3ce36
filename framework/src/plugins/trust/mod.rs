//! The trust gate: which bytes a plugin has, which of them the user has reviewed, and where that is recorded.

mod copies;
mod digest;
mod listing;
pub mod project;
mod review;
mod snapshot;
mod store;

pub use digest::digest;
pub use listing::Listing;
pub use review::{Review, ReviewedFile};
pub use snapshot::{File, MOST_BYTES, MOST_ENTRIES, NO_LINKS, Snapshot, TOO_LARGE, Unread, is_hashed};
pub use store::{Disabled, Store, Trusted, is_absent, take_lock};
