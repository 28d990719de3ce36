//! Passes each call to `Agent::approve`, and refuses the call if it is denied. The guards after this one ask the user.

use hookpoint::Call;
use hookpoint_agent::{Agent, Decision, DecisionKind, Error};
use serde_json::Value;

use crate::permissions::{AsWritten, Policy, Request, judge};

#[hookpoint::extension(guard)]
async fn decide(this: &Agent, tool_name: &str, tool_args: &Value, call: &mut Call) -> Result<(), Error> {
    let (policy, request) =
        (Policy::load(this.tool_context(), this.plugins()), Request::of(this, tool_name, tool_args)?);
    policy.faults.iter().for_each(|fault| this.log_fault(fault));
    let needs_approval = !request.changes().is_empty() || !request.private_reads().is_empty();
    let mut first = Decision::default();
    if needs_approval {
        first.ask("");
    }
    let mut decision = judge::approve(this, tool_name, tool_args, first).await?;

    // The rules have the last word, whatever an extension of `approve` has skipped or replaced.
    let rewritten = call.get().map(|AsWritten(written)| written).filter(|written| *written != tool_args);
    let as_written = rewritten.and_then(|written| Request::of(this, tool_name, written).ok());
    for request in [Some(request), as_written].into_iter().flatten() {
        judge::tighten(&mut decision, &judge::restriction(this, &policy, &request).await?);
    }

    let has_reason = !decision.reason().trim().is_empty();
    match decision.kind() {
        DecisionKind::Deny if has_reason => return Err(Error::Refused(decision.reason().to_owned())),
        DecisionKind::Deny => return Err(Error::Refused("an extension denied this call".to_owned())),
        // `--yes` answers only the questions that have no reason.
        DecisionKind::Ask if !has_reason && !needs_approval => decision.ask("an extension asks for approval"),
        DecisionKind::Ask if !has_reason && this.tool_context().approves_all() => {
            decision.ask(policy.no_bypass.as_deref().unwrap_or_default());
        }
        _ => {}
    }
    call.insert(decision);
    Ok(())
}
