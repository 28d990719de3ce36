//! Tasks, and running them when they are due.

mod claim;
mod engine;
mod schedule;
mod serving;
mod task;

pub use engine::{Scheduler, TaskRunner};
pub use schedule::Schedule;
pub use task::{RunOutcome, Task, TaskRun, TaskSpec, TaskState};
