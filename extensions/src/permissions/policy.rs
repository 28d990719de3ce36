//! All that restricts the agent in a project, read in one place.

use std::sync::Arc;

use hookpoint::Plugins;
use hookpoint_agent::ToolContext;

use super::Rules;
use super::sources::Written;
use crate::claude;

/// The rules and Claude Code's settings files, with their hooks and faults.
pub struct Policy {
    pub rules: Rules,
    pub claude_files: Vec<claude::settings::File>,
}

impl Policy {
    pub fn load(context: &ToolContext, plugins: Option<&Plugins>) -> Arc<Self> {
        let claude_files = claude::settings::files(context, plugins);
        let rules = Rules::of(Written::read(context, plugins, &claude_files), context);
        Arc::new(Self { rules, claude_files })
    }
}
