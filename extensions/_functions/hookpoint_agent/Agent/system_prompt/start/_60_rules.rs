//! Adds the user's and the project's `AGENTS.md`, or else `CLAUDE.md`.

use hookpoint_agent::{Agent, Error};
use serde_json::json;

use crate::{prompts, user_files};

#[hookpoint::extension]
fn rules(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    for path in user_files::rule_files(this) {
        if let Some(rules) =
            user_files::read_rules(this.tool_context(), &path)?.filter(|rules| !rules.trim().is_empty())
        {
            sections
                .push(prompts::RULES.render(this, &json!({ "path": path.to_string_lossy(), "rules": rules.trim() }))?);
        }
    }
    Ok(())
}
