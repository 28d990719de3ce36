//! Applies the permission rules. Deny beats ask, which beats allow.

use hookpoint::Call;
use hookpoint_agent::{Agent, Decision, Error, Toolbox};
use serde_json::Value;

use crate::permissions::{AskedByRule, Policy, Request};

#[hookpoint::extension]
fn rules(
    this: &Agent,
    tool_name: &str,
    tool_args: &Value,
    decision: &mut Decision,
    call: &mut Call,
) -> Result<(), Error> {
    let (rules, request) =
        (&Policy::load(this.tool_context(), this.plugins()).rules, Request::of(this, tool_name, tool_args)?);
    rules.faults.iter().chain(&rules.doubts).for_each(|fault| this.log_fault(fault));
    let is_a_tool =
        |name: &str| this.tools().get(name).is_ok() || Toolbox::linked().is_ok_and(|all| all.get(name).is_ok());
    for rule in rules.about_no_tool(is_a_tool).filter(|_| this.depth() == 0) {
        this.log_fault(format!("the rule `{rule}` names no tool that is on offer"));
    }
    if let Some(doubt) = rules.doubts.first() {
        decision.deny(format!("no tool runs until the user has fixed their rules: {doubt}"));
    } else if let Some(rule) = rules.denying(&request) {
        decision.deny(format!("the rule `{rule}` denies this call"));
    } else if let Some(rule) = rules.asking(&request) {
        decision.ask(format!("the rule `{rule}` asks for approval"));
        call.insert(AskedByRule(decision.reason().to_owned()));
    } else if decision.reason().is_empty() && rules.allow(&request) {
        decision.allow();
    }
    Ok(())
}
