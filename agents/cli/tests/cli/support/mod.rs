//! What a test needs to run the binary without touching the user's files or the network.

mod local_model;
mod reply;
mod sandbox;
mod server;

pub use local_model::LocalModel;
pub use reply::{Reply, call, delta, finish, text};
pub use sandbox::{Run, Sandbox};
pub use server::{Request, Server};
