//! Asks before a tool does anything but read, unless the call is allowed.
//! This runs after `approve_reads`, because making a preview reads the file.

use hookpoint::Call;
use hookpoint_agent::{Agent, ApprovalRequest, Decision, DecisionKind, Error};
use serde_json::Value;

use crate::permissions::{Policy, Request, judge};

#[hookpoint::extension(guard)]
async fn approve_changes(this: &Agent, tool_name: &str, tool_args: &Value, call: &Call) -> Result<(), Error> {
    let (request, decision) = (Request::of(this, tool_name, tool_args)?, call.get::<Decision>());
    let mut question = ApprovalRequest::new(tool_name, request.changes());
    if question.accesses.is_empty() || decision.is_some_and(|decision| decision.kind() == DecisionKind::Allow) {
        return Ok(());
    }
    question.reason = decision.map(|decision| decision.reason().to_owned()).filter(|reason| !reason.is_empty());
    let policy = Policy::load(this.tool_context(), this.plugins());
    if question.reason.is_none() && !this.tool_context().approves_all() {
        question.rules = policy.allowed.offer(&request);
    }
    // With a reason, an earlier "always" for the project's files does not answer the question.
    if question.reason.is_none() && !this.tool_context().approves_all() {
        question.reason = policy.allowed.why_special(&request);
    }
    question.preview = this.tools().get(tool_name)?.preview(tool_args, this.tool_context()).await?;
    this.tool_context().approve(&question).await?;
    judge::refuse_if_moved(this, tool_name, tool_args, &request)
}
