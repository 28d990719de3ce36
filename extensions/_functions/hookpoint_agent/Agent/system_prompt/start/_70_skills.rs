//! Lists the skills, for an agent that can activate them.

use hookpoint_agent::{Agent, Error, Tool};
use serde_json::json;

use crate::prompts::SKILLS;
use crate::skills::{self, ActivateSkill};

#[hookpoint::extension]
fn skills(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    if !this.tools().specs().any(|spec| spec.name == ActivateSkill::NAME) {
        return Ok(());
    }
    let found = skills::find(this.tool_context()).by_name;
    let skills = Vec::from_iter(found.values().map(|it| json!({ "name": it.name, "description": it.description })));
    if !skills.is_empty() {
        sections.push(SKILLS.render(this, &json!({ "skills": skills }))?);
    }
    Ok(())
}
