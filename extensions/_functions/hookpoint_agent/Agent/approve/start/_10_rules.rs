//! Applies the permission rules. Deny beats ask, which beats allow.

use hookpoint_agent::{Agent, Decision, Error};
use serde_json::Value;

use crate::permissions::{Policy, Request, judge};

#[hookpoint::extension]
async fn rules(this: &Agent, tool_name: &str, tool_args: &Value, decision: &mut Decision) -> Result<(), Error> {
    let (policy, request) =
        (Policy::load(this.tool_context(), this.plugins()), Request::of(this, tool_name, tool_args)?);
    judge::tighten(decision, &judge::restriction(this, &policy, &request).await?);
    if decision.reason().is_empty() && policy.allowed.cover(&request) {
        decision.allow();
    }
    Ok(())
}
