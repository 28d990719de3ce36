//! Running tasks when they are due.

mod claim;
mod engine;
mod serving;

pub use engine::{Scheduler, TaskRunner};
