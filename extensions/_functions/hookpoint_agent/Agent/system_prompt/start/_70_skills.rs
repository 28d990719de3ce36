//! Lists the skills, for an agent that can activate them.

use std::sync::Arc;

use hookpoint_agent::{Agent, Error, Tool};
use serde_json::json;

use crate::prompts::SKILLS;
use crate::skills::{self, ActivateSkill, Listed, Skill};

#[hookpoint::extension]
fn skills(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    if !this.tools().specs().any(|spec| spec.name == ActivateSkill::NAME) {
        return Ok(());
    }
    let Some(listed) = this.monologue_state::<Listed>() else {
        sections.extend(render(this, &skills::find(this.tool_context()).for_the_model())?);
        return Ok(());
    };
    // A long list costs too much to render on every turn.
    match listed.section.get() {
        Some(section) => sections.push(section.clone()),
        None => sections.extend(render(this, &listed.skills)?.map(|text| listed.section.get_or_init(|| text).clone())),
    }
    Ok(())
}

fn render(agent: &Agent, skills: &[Arc<Skill>]) -> Result<Option<String>, Error> {
    let skills = Vec::from_iter(skills.iter().map(|it| json!({ "name": it.name, "description": it.description })));
    (!skills.is_empty()).then(|| SKILLS.render(agent, &json!({ "skills": skills }))).transpose()
}
