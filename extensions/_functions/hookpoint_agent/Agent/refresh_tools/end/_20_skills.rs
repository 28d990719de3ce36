//! Finds the skills for this monologue and warns of faulty ones.
//! Withdraws `activate_skill` if there is nothing to activate.

use hookpoint_agent::{Agent, Tool};

use crate::skills::{self, ActivateSkill, Listed};

#[hookpoint::extension]
fn skills(this: &mut Agent) {
    let found = skills::find(this.tool_context());
    found.faults.iter().for_each(|fault| this.log_fault(fault));
    let skills = found.for_the_model();
    if skills.is_empty() {
        this.tools_mut().remove(ActivateSkill::NAME);
    }
    *this.monologue_state_mut() = Listed { skills, ..Listed::default() };
}
