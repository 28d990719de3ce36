//! Sessions.

mod session;

pub use session::Session;
