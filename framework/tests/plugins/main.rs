//! Plugins, with a real `python3` and `sh`.

#![cfg(feature = "plugins")]

mod absent_guards;
mod both_languages;
mod broken;
#[cfg(feature = "clap")]
mod command;
mod gated_files;
mod generic_hosts;
mod host_options;
mod hosts;
mod install;
mod interrupted;
mod loading;
#[cfg(feature = "luau")]
mod luau;
mod messages;
mod observers;
mod overlapping;
#[cfg(feature = "schemas")]
mod shapes;
mod support;
mod surface;
mod trust;
mod writing;
