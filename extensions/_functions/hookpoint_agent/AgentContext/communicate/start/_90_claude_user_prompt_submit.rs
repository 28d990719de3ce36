//! Runs Claude Code's UserPromptSubmit hooks, which may refuse the message or add to it.

use hookpoint_agent::{AgentLink, Error};
use serde_json::json;

use crate::claude::Hooks;

#[hookpoint::extension]
async fn claude_user_prompt_submit(message: &str) -> Result<(), Error> {
    let Some(hooks) = Hooks::of("UserPromptSubmit") else { return Ok(()) };
    let answer = hooks.run(None, None, json!({ "prompt": message })).await?;
    match answer.blocked() {
        Some(reason) => Err(Error::Refused(reason)),
        None => answer.context.into_iter().try_for_each(|text| AgentLink::current()?.add_note(text)),
    }
}
