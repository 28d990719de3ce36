//! Extensions of the `docsite` library. Those in the tree apply to every service in the binary. The
//! others have state, and apply where a host installs them.

mod cache;
mod limiter;
mod memory;
mod permits;
mod transaction;

pub use cache::Cache;
pub use limiter::Limiter;
pub use memory::Memory;
pub use permits::Permits;
pub use transaction::Transactions;

hookpoint::extensions!("_functions");

/// The path that a call of `render` was given. Only start extensions see it, so one notes it for the rest.
struct Rendering(std::path::PathBuf);
