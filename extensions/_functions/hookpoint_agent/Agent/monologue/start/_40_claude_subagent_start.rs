//! Runs Claude Code's SubagentStart hooks.

use hookpoint_agent::{Agent, Error};
use serde_json::json;

use crate::claude::Hooks;

#[hookpoint::extension]
async fn claude_subagent_start(this: &Agent) -> Result<(), Error> {
    let Some(hooks) = (this.depth() > 0).then(|| Hooks::of("SubagentStart")).flatten() else { return Ok(()) };
    hooks
        .tell(Some(&this.spec().name), json!({ "agent_id": this.session().id(), "agent_type": this.spec().name }))
        .await
        .map(drop)
}
