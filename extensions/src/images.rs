//! Which model has refused a session's images.

/// The key of its name in the session's state.
pub const REFUSED_BY_KEY: &str = "hookpoint_extensions.images_refused_by";
