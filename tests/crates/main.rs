//! Users' crates, written to a scratch folder and built with the real cargo.

mod binaries;
mod hosts;
mod linking;
mod lints;
mod project;
