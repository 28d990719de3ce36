//! Tests that drive the `hookpoint` binary. They share one executable, which links once.

mod agents;
mod answers;
mod claude;
mod commands;
mod events;
mod failures;
mod home;
mod input;
mod inspect;
mod interactive;
mod manual;
mod mcp;
mod messages;
mod permissions;
mod plugins;
mod providers;
mod real_model;
mod released;
mod replay;
mod restrictions;
mod review;
mod sessions;
mod support;
mod tasks;
mod tools;
mod undo;
