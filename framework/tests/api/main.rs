//! The framework through its public API. One binary, so that it links once.

#![deny(warnings)]

mod arguments;
mod asynchronous;
mod flow;
mod keys;
mod order;
mod support;
