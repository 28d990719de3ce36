//! One call of a point: how far it has come, and what its extensions have stored and provided.

mod cursor;
pub(crate) mod provided;
mod state;

pub(crate) use cursor::Position;
pub use state::Call;
