//! Asks before a tool reads a secret, outside the working directory or in the user folder, unless that is allowed.
//! It also asks about any call that changes nothing, if a rule or an extension wants that.

use hookpoint::Call;
use hookpoint_agent::{Access, Agent, ApprovalRequest, Decision, DecisionKind, Error};
use serde_json::Value;

use crate::permissions::{Request, judge};

#[hookpoint::extension(guard)]
async fn approve_reads(this: &Agent, tool_name: &str, tool_args: &Value, call: &Call) -> Result<(), Error> {
    let decision = call.get::<Decision>();
    if decision.is_some_and(|decision| decision.kind() == DecisionKind::Allow) {
        return Ok(());
    }
    let request = Request::of(this, tool_name, tool_args)?;
    let mut question = ApprovalRequest::new(tool_name, request.private_reads());
    if let Some(decision) = decision.filter(|_| request.changes().is_empty()) {
        question.reason = Some(decision.reason().to_owned()).filter(|reason| !reason.is_empty());
        question.accesses.clone_from(&request.accesses);
        question.accesses.extend(question.accesses.is_empty().then(|| Access::Other(format!("run with {tool_args}"))));
    }
    if question.accesses.is_empty() {
        return Ok(());
    }
    this.tool_context().approve(&question).await?;
    judge::refuse_if_moved(this, tool_name, tool_args, &request)
}
