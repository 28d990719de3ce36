//! The plan that one agent hands to the next.

/// The plan's text, stored in the `Call` of `switch_agent`.
pub struct Plan(pub String);
