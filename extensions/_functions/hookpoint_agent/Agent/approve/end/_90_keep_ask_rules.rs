//! Keeps a hook or a plugin from allowing a call that an ask rule covers.

use hookpoint::Call;
use hookpoint_agent::{Decision, Error};

use crate::permissions::AskedByRule;

#[hookpoint::extension]
fn keep_ask_rules(result: &mut Result<Decision, Error>, call: &Call) {
    if let (Ok(decision), Some(AskedByRule(reason))) = (result, call.get()) {
        decision.ask(reason);
    }
}
