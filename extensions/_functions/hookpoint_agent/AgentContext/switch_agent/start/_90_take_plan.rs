//! Picks up the planning agent's last answer as the plan, when the user switches to another agent.

use hookpoint::Call;
use hookpoint_agent::{AgentContext, Message};

use crate::plan::Plan;

#[hookpoint::extension]
async fn take_plan(this: &AgentContext, call: &mut Call) {
    let agent = this.agent().await;
    let answer = agent.session().history().iter().rev().find_map(|message| match message {
        Message::Assistant(turn) if turn.calls.is_empty() => Some(&turn.text),
        _ => None,
    });
    if let Some(plan) = answer.filter(|_| agent.spec().name == "planning") {
        call.insert(Plan(plan.clone()));
    }
}
