//! What Python and executables have in common: they run in other processes, from a private copy of the plugin.

mod fractions;
mod installed;
mod message;
mod private_copy;
mod process;
mod turn;

pub use fractions::respelt;
pub use installed::Installed;
pub use message::{Request, parse_answer};
pub use private_copy::PrivateCopy;
pub use process::Process;
pub use turn::{Turn, Turns};
