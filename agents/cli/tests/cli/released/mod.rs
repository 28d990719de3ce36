//! What has been released, and must go on working. The lists and files are in `tests/released/`.

mod lists;
mod names;
mod plugin_names;
mod rust_api;
mod stored;
