//! Passes each call to `Agent::approve`, and refuses the call if it is denied. The next two guards ask the user.

use hookpoint::Call;
use hookpoint_agent::{Agent, Decision, DecisionKind, Error};
use serde_json::Value;

use crate::permissions::Request;

#[hookpoint::extension(guard)]
async fn decide(this: &Agent, tool_name: &str, tool_args: &Value, call: &mut Call) -> Result<(), Error> {
    let (request, mut first) = (Request::of(this, tool_name, tool_args)?, Decision::default());
    if !request.changes().is_empty() || !request.private_reads().is_empty() {
        first.ask("");
    }
    let decision = this.decide(tool_name, tool_args, first).await?;
    if decision.kind() == DecisionKind::Deny {
        let reason = Some(decision.reason()).filter(|reason| !reason.trim().is_empty());
        return Err(Error::Refused(reason.unwrap_or("an extension denied this call").to_owned()));
    }
    call.insert(decision);
    Ok(())
}
