//! Tells the user, once, of each restriction in Claude Code's settings that is lost or cannot be honoured.

use hookpoint_agent::Agent;

use crate::permissions::Policy;

#[hookpoint::extension]
fn claude_faults(this: &Agent) {
    for file in &Policy::load(this.tool_context(), this.plugins()).claude_files {
        for fault in file.lost_guards.iter().cloned().chain(file.faults()) {
            this.log_fault(fault);
        }
    }
}
