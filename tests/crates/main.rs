//! Users' crates, written to a scratch folder and built with the real cargo.

mod linking;
mod lints;
mod project;
