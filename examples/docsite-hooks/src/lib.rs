//! Extensions of the `docsite` library. The extensions in `_functions/` apply to every service in the binary.
//! The others have state, and apply only where a host installs them.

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

/// The path passed to `render`. Only start extensions can see that generic argument, so one of them stores it in the
/// `Call` for the other extensions.
struct Rendering(std::path::PathBuf);
