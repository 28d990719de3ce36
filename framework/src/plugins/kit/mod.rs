//! What a host writes for plugins' authors: a reference of its points, a first file, and the Python packages that their tools read.

mod python_types;
mod reference;
mod rust_package;
mod scaffold;
mod sdk;
mod shapes;

pub use reference::Reference;
pub use scaffold::Scaffold;
pub use sdk::write_sdk;
