//! Remembering which model has refused a session's images.

/// The session state key for that model's name.
pub const REFUSED_BY_KEY: &str = "hookpoint_extensions.images_refused_by";
