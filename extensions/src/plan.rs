//! The plan that one agent hands to the next.

/// Kept in a call of `switch_agent`.
pub struct Plan(pub String);
