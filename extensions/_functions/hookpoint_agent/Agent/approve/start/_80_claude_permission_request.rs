//! Lets Claude Code's PermissionRequest hooks answer a question in the user's place.

use hookpoint_agent::{Agent, Decision, DecisionKind, Error};
use serde_json::{Value, json};

use crate::claude::{Hooks, tools};

#[hookpoint::extension]
async fn claude_permission_request(
    this: &Agent,
    tool_name: &str,
    tool_args: &Value,
    decision: &mut Decision,
) -> Result<(), Error> {
    let would_ask = decision.kind() == DecisionKind::Ask && !this.tool_context().approves_all();
    if let Some(hooks) = would_ask.then(|| Hooks::of("PermissionRequest")).flatten() {
        tools::run(&hooks, this, tool_name, &mut tool_args.clone(), json!({})).await?.apply_to(decision);
    }
    Ok(())
}
