//! Linux, macOS and their kin.

pub mod files;
pub mod group;
pub mod programs;
