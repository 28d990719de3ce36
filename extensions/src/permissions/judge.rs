//! Applying the policy to a call.

use std::sync::{Arc, OnceLock};

use hookpoint::{Scope, dynamic};
use hookpoint_agent::{Agent, Decision, DecisionKind, Error};
use serde::Deserialize;
use serde_json::Value;

use super::list::List;
use super::{Policy, Request, slips};

/// What the ask and deny rules say about a call. It is "allow" if none of them covers the call.
pub async fn restriction(agent: &Agent, policy: &Policy, request: &Request<'_>) -> Result<Decision, Error> {
    let mut decision = policy.restriction(request);
    for slip in slips::find(agent, policy, Some(&request.tool)).await? {
        let instead = List::new(slip.instead.into_iter().map(|rule| (String::new(), rule)).collect());
        if instead.restricting(request).is_some() {
            decision.deny(slip.fault.clone());
        }
        if agent.depth() == 0 {
            agent.log_fault(slip.fault);
        }
    }
    Ok(decision)
}

/// Passes a call through [`Agent::approve`], in such a way that no extension can undo another's deny.
pub async fn approve(agent: &Agent, tool: &str, arguments: &Value, first: Decision) -> Result<Decision, Error> {
    // An extension can replace the whole decision, so look at it after each one.
    let first_deny = Arc::new(OnceLock::new());
    let noted = Arc::clone(&first_deny);
    let watch = dynamic::trace("hookpoint_agent::Agent::approve", move |step| {
        let changes = step.changes().iter().filter(|change| matches!(change.name(), "decision" | "result"));
        let decisions =
            changes.flat_map(|change| [change.before(), change.after()]).flatten().flat_map(Decision::deserialize);
        for deny in decisions.filter(|decision| decision.kind() == DecisionKind::Deny) {
            noted.get_or_init(|| deny);
        }
    });
    let scope = watch.and_then(|watch| Scope::builder().add(watch).build());
    let scope = scope.map_err(|error| Error::Refused(format!("this call cannot be judged: {error}")))?;
    let last = scope.attach(agent.approve(tool, arguments, first)).await?;
    Ok(first_deny.get().cloned().unwrap_or(last))
}

/// Makes `decision` at least as strict as `restriction`.
pub fn tighten(decision: &mut Decision, restriction: &Decision) {
    match restriction.kind() {
        DecisionKind::Allow => {}
        DecisionKind::Ask => decision.ask(restriction.reason()),
        _ => decision.deny(restriction.reason()),
    }
}

/// Refuses a call whose paths lead elsewhere than when it was judged. A question can wait for a long time.
pub fn refuse_if_moved(agent: &Agent, tool: &str, arguments: &Value, judged: &Request<'_>) -> Result<(), Error> {
    if agent.accesses(tool, arguments)? == judged.accesses {
        return Ok(());
    }
    Err(Error::Refused("a link in the path changed while the question waited; make the call again".to_owned()))
}
