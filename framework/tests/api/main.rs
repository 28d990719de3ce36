//! The framework through its public API. One binary, so that it links once.

#![deny(warnings)]
// For `without_attributes!`, which takes a step for each token.
#![recursion_limit = "1024"]

mod arguments;
mod asynchronous;
mod call;
#[cfg(feature = "dynamic")]
mod dynamic;
mod flow;
mod guards;
mod keys;
mod listing;
mod order;
mod registration;
mod scopes;
mod support;
mod transparent;
