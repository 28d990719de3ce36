//! Running a call's extensions.
//!
//! A *hook* is the closure through which a point calls an extension. Each point has one hook type, `H`: a `dyn Fn` that
//! takes a frame of references to the arguments, the [`Call`](crate::Call), and a [`Slot`] for the result.
//!
//! Every call that has an extension takes one route: it calls the hook that is due, until the body is due or the result
//! is final. What is generic over `H` is compiled again for each point, so it does as little as it can.

mod begin;
mod hook;
mod park;
mod point;
mod run;
mod wait;

pub use begin::{Beginning, Begun};
pub use hook::{Erase, Hook, Later, Once, Rest, Slot, is_still_due, next_due};
pub use park::{Newest, Park, ParksAll, ParksNothing, ParksSuccess};
pub use point::{Frame, Framed, PointRef, enter};
pub use run::{Run, end_hidden, run};
pub use wait::{carry, wait};
