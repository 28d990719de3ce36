//! Gives the plan to the agent that takes over, unless that agent already has the same plan.

use hookpoint::Call;
use hookpoint_agent::{AgentContext, Error, ItemKind, Message};
use serde_json::json;

use crate::plan::Plan;
use crate::prompts::PLAN;

#[hookpoint::extension]
async fn hand_over_plan(this: &AgentContext, result: &Result<(), Error>, call: &Call) -> Result<(), Error> {
    let agent = this.agent().await;
    let Some(Plan(plan)) = call.get().filter(|_| result.is_ok() && agent.spec().name != "planning") else {
        return Ok(());
    };
    let note = PLAN.render(&agent, &json!({ "plan": plan }))?;
    if agent.session().history().contains(&Message::note(&note)) {
        return Ok(());
    }
    agent.log_item(ItemKind::Notice, "the plan goes with you");
    agent.link().add_note(note)
}
