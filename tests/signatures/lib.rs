//! Points with awkward signatures. `scripts/check-features.sh` compiles them under each feature of `hookpoint`.
//!
//! Any crate in a build can turn a feature on, so none may stop a host from compiling, or take `Send` from a future.

pub mod borrowing;
pub mod futures;
pub mod methods;
pub mod serialising;
