//! Tests that drive the `hookpoint` binary. They share one executable, which links once.

mod answers;
mod failures;
mod real_model;
mod sessions;
mod support;
mod tools;
