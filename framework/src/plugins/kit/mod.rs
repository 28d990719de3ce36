//! What a host writes for plugins' authors: a first file, and the Python packages that their tools read.

mod python_types;
mod scaffold;
mod sdk;
mod shapes;

pub use scaffold::scaffold;
pub use sdk::write_sdk;
