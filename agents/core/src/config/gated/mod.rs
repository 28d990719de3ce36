//! The project's files that need trust because they run programs: where they are, and which scripts they run.

mod places;
mod scripts;
mod words;

pub use places::{ClaudeSettings, claude_settings_of};
pub(crate) use scripts::scripts_of_servers;
pub use scripts::{Scripts, scripts_of_hooks};
