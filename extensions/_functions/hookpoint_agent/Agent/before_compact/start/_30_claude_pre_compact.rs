//! Runs Claude Code's PreCompact hooks, which may keep the history as it is.

use hookpoint_agent::Error;
use serde_json::json;

use crate::claude::Hooks;

#[hookpoint::extension]
async fn claude_pre_compact(requested: bool) -> Result<(), Error> {
    let (Some(hooks), trigger) = (Hooks::of("PreCompact"), if requested { "manual" } else { "auto" }) else {
        return Ok(());
    };
    let answer = hooks.tell(Some(trigger), json!({ "trigger": trigger, "custom_instructions": "" })).await?;
    answer.blocked().map_or(Ok(()), |reason| Err(Error::Refused(reason)))
}
