//! Plugins, with a real `python3` and `sh`.

#![cfg(feature = "plugins")]

mod absent_guards;
mod broken;
mod gated_files;
mod generic_hosts;
mod hosts;
mod interrupted;
mod loading;
mod messages;
mod observers;
mod support;
mod surface;
mod trust;
mod writing;
