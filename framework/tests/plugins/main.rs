//! Plugins, with a real `python3` and `sh`.

#![cfg(feature = "plugins")]

mod broken;
mod loading;
mod support;
mod trust;
mod writing;
