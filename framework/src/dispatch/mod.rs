//! Running a chain.
//!
//! A point has two hook types, `S` and `E`: `dyn Fn`s over a frame of references to its arguments,
//! for every choice of lifetimes. The code here is generic over one call's frame `A` and result
//! `R`, which those types accept, so all the loops live here and not in the macros' output.

mod asynchronous;
mod hook;
mod observe;
mod run;
mod step;

#[cfg(not(feature = "dynamic"))]
mod no_json;

#[cfg(feature = "dynamic")]
pub use crate::dynamic::lens::Lens;
pub use asynchronous::Parking;
pub use hook::{Pending, Reply, Verdict};
#[cfg(not(feature = "dynamic"))]
pub use no_json::Lens;
pub use observe::Effect;
#[cfg(feature = "dynamic")]
pub(crate) use observe::{Observation, report};
pub use run::{Dispatcher, Run, cannot_retry, carry};
