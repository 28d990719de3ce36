//! Applies the decision of Claude Code's PreToolUse hooks.
//! The hooks run again if the arguments have changed since they ran.

use std::sync::PoisonError;

use hookpoint_agent::{Agent, Decision, Error};
use serde_json::{Value, json};

use crate::claude::Hooks;
use crate::claude::tools::{self, Judged};
use crate::permissions::Policy;

#[hookpoint::extension]
async fn claude_pre_tool_use(
    this: &Agent,
    tool_name: &str,
    tool_args: &Value,
    decision: &mut Decision,
) -> Result<(), Error> {
    let policy = Policy::load(this.tool_context(), this.plugins());
    if let Some(fault) = policy.claude_files.iter().find_map(|file| file.lost_guards.as_ref()) {
        this.log_fault(fault);
        decision.deny(format!("no tool runs until the user has dealt with this: {fault}"));
        return Ok(());
    }
    let judged =
        this.turn_state::<Judged>().and_then(|judged| judged.0.lock().unwrap_or_else(PoisonError::into_inner).take());
    match judged {
        Some((tool, arguments, answer)) if tool == tool_name && arguments == *tool_args => answer.apply_to(decision),
        _ => {
            let (Some(hooks), mut wanted) = (Hooks::of("PreToolUse"), tool_args.clone()) else { return Ok(()) };
            tools::run(&hooks, this, tool_name, &mut wanted, json!({})).await?.apply_to(decision);
            if wanted != *tool_args {
                decision.ask("a hook wants other arguments than an extension has given this call");
            }
        }
    }
    Ok(())
}
