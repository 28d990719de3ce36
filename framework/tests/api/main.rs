//! The framework through its public API. One binary, so that it links once.

#![deny(warnings)]
// For `without_attributes!`, which takes a step for each token.
#![recursion_limit = "1024"]

mod arguments;
mod around;
#[cfg(feature = "async-around")]
mod around_async;
mod asynchronous;
mod call;
mod control;
#[cfg(feature = "dynamic")]
mod dynamic;
mod flow;
mod former_names;
mod generic_arguments;
mod guards;
mod hidden_results;
mod keys;
mod listing;
mod long_chains;
mod order;
mod registration;
mod scopes;
mod snapshots;
mod state;
mod support;
mod traits;
mod transparent;
mod views;
