//! Runs Claude Code's SessionStart hooks.

use hookpoint_agent::Error;
use serde_json::json;

use crate::claude::Hooks;

#[hookpoint::extension]
async fn claude_session_start(resumed: bool) -> Result<(), Error> {
    let (Some(hooks), source) = (Hooks::of("SessionStart"), if resumed { "resume" } else { "startup" }) else {
        return Ok(());
    };
    hooks.tell(Some(source), json!({ "source": source })).await.map(drop)
}
