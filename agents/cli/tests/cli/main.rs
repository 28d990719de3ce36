//! Tests that drive the `hookpoint` binary. They share one executable, which links once.

mod answers;
mod events;
mod failures;
mod inspect;
mod real_model;
mod support;
mod tools;
