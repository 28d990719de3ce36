//! Warns of faulty skills, and withdraws `activate_skill` if there is nothing to activate.

use hookpoint_agent::{Agent, Tool};

use crate::skills::{self, ActivateSkill};

#[hookpoint::extension]
fn skills(this: &mut Agent) {
    let found = skills::find(this.tool_context());
    found.faults.into_iter().for_each(|fault| this.log_fault(fault));
    if found.by_name.is_empty() {
        this.tools_mut().remove(ActivateSkill::NAME);
    }
}
