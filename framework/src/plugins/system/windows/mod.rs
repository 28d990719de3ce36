//! Windows.

pub mod files;
pub mod group;
pub mod programs;
