//! Runs Claude Code's UserPromptSubmit hooks, which may refuse the message or add to it.

use hookpoint_agent::{AgentLink, Error};
use serde_json::json;

use crate::claude::Hooks;
use crate::permissions::Policy;

#[hookpoint::extension]
async fn claude_user_prompt_submit(message: &str) -> Result<(), Error> {
    if let Ok(link) = AgentLink::current() {
        let policy = Policy::load(&link.tool_context(), link.plugins().as_deref());
        let mut files = policy.claude_files.iter().filter(|file| file.has_lost_message_guard);
        if let Some(fault) = files.find_map(|file| file.lost_guards.as_ref()) {
            return Err(Error::Refused(format!("no message is sent while a hook that checks them is off: {fault}")));
        }
    }
    let Some(hooks) = Hooks::of("UserPromptSubmit") else { return Ok(()) };
    let answer = hooks.run(None, json!({ "prompt": message })).await?;
    match answer.blocked() {
        Some(reason) => Err(Error::Refused(reason)),
        None => answer.context.into_iter().try_for_each(|text| AgentLink::current()?.add_note(text)),
    }
}
