//! Which extensions a call runs, and in what order. Nothing here knows a point's types.

mod declared;
mod entry;
mod ids;
mod layer;
mod lease;
pub(crate) mod link;
mod order;
mod plan;
pub(crate) mod registry;
mod site;
mod stack;
mod state;

pub use declared::Declared;
pub use entry::Fusion;
pub(crate) use entry::{Action, AnyHook, Attached, Entry, Typed};
use ids::IdMap;
pub(crate) use layer::Layer;
pub(crate) use lease::{Lease, PlanRef};
pub(crate) use order::conflicts;
pub(crate) use plan::{Plan, Step};
pub use site::Site;
pub(crate) use stack::Stack;
pub(crate) use state::State;
