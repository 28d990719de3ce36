//! The agent's contracts, through the library with every built-in extension linked.

mod compaction;
mod errors;
mod leaked_calls;
mod log_items;
mod loop_breaker;
mod masking;
mod reconcile;
mod support;

use hookpoint_extensions as _;
