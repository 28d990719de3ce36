//! Which extensions a call runs, and in what order. Nothing here knows a point's types.

mod entry;
mod layer;
mod plan;
pub(crate) mod registry;
mod site;
mod stack;

pub(crate) use entry::{Action, Attached, Entry};
pub(crate) use layer::Layer;
pub(crate) use plan::{Plan, PlanRef};
pub use site::Site;
pub(crate) use stack::Stack;
