//! What only the macros' output needs: the compile-time checks and their messages, and the probes.

mod attach;
mod check;
mod conversion;
mod lookup;
mod message;
mod outcome;
mod probe;

pub use attach::{Checked, Missing, attach, checked};
pub use check::*;
pub use conversion::{CannotKeepConverted, Converted, conversion, convert_if_asked};
pub use lookup::{Reachable, Unanchored, reachable, unanchored};
pub use outcome::may_change_arguments;
pub use probe::{CannotKeep, Fails, Fallback, LastResort, lent_to_extensions, require_visible_lifetime};
