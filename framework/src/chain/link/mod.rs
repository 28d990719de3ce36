//! How the points and extensions of every crate in a binary reach one list.
//!
//! A linker section costs nothing at start-up, and is used on the targets where it is known to survive linking. Every
//! other target uses constructors. That includes MinGW, for which `linkme` compiles but the linker drops the section.

use super::{Declared, Made, Site, Wiring};

// `Cargo.toml` has the same list of targets.
#[cfg_attr(
    all(
        not(feature = "inventory"),
        any(
            target_os = "linux",
            target_os = "android",
            target_os = "macos",
            target_os = "ios",
            target_os = "fuchsia",
            target_env = "msvc",
        ),
    ),
    path = "section.rs"
)]
#[cfg_attr(
    any(
        feature = "inventory",
        not(any(
            target_os = "linux",
            target_os = "android",
            target_os = "macos",
            target_os = "ios",
            target_os = "fuchsia",
            target_env = "msvc",
        )),
    ),
    path = "constructors.rs"
)]
mod mechanism;

pub use mechanism::exports;
pub(super) use mechanism::{WHY_ABSENT, items};

pub enum Item {
    Point(&'static Site),
    Extension { declared: &'static Declared, make: fn(Wiring) -> Made },
}
