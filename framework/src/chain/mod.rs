//! Which extensions a call runs, and in what order. Nothing here knows a point's types.

mod declared;
mod entry;
mod ids;
mod layer;
mod lease;
pub(crate) mod link;
mod monitor;
mod order;
mod plan;
pub(crate) mod registry;
mod site;
mod stack;
mod step;

pub use declared::{Declared, Fusion, Made};
pub(crate) use entry::{Action, Attached, Entry, Untyped};
use ids::IdMap;
pub(crate) use layer::Layer;
pub(crate) use lease::{Lease, PlanRef};
pub use monitor::Monitor;
pub(crate) use monitor::{Observer, Tracer, WrapperReport};
pub(crate) use order::conflicts;
pub(crate) use plan::Plan;
pub use site::Site;
pub(crate) use stack::Stack;
pub use step::Wiring;
pub(crate) use step::{AnyHook, Awaited, Step, Wait, Work};
