//! Messages, events, errors and tasks: the data that all other layers pass around.

mod error;
pub mod estimate;
mod event;
mod image;
pub(crate) mod interruption;
mod message;
mod model_error;
mod nearest;
mod schedule;
mod selection;
mod task;
mod tool_spec;
mod type_map;
mod warning;

pub use error::Error;
pub use event::{Event, ItemId, ItemKind};
pub use image::Image;
pub use interruption::interrupt_flag;
pub use message::{MalformedCall, Message, StopReason, ToolCall, ToolResult, Turn, Usage};
pub use model_error::ModelError;
pub(crate) use nearest::{nearest, slip_for, suggestion};
pub use schedule::Schedule;
pub use selection::Selection;
pub use task::{RunOutcome, Task, TaskRun, TaskSpec, TaskState};
pub use tool_spec::ToolSpec;
pub(crate) use type_map::TypeMap;
pub use warning::{Warning, WarningKind};
