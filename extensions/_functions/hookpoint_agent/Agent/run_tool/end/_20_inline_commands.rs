//! Runs the inline commands of a skill that the model has activated.

use hookpoint_agent::{Agent, Error, Tool};

use crate::inline_commands;
use crate::skills::ActivateSkill;

#[hookpoint::extension]
async fn inline_commands(this: &mut Agent, tool_name: &str, result: &mut Result<String, Error>) {
    if tool_name == ActivateSkill::NAME
        && let Ok(text) = result
    {
        *result = inline_commands::run_all(this, text).await;
    }
}
