//! Reports faulty agent files, and any missing or unusable tools, models and profiles that agent files name.

use hookpoint_agent::{AgentContext, Roster};

#[hookpoint::extension]
async fn agents(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    let (roster, available) = (Roster::load(agent.tool_context()), agent.available_tools().await);
    faults.extend_from_slice(roster.faults());
    for spec in roster.agents() {
        faults.extend(available.iter().flat_map(|available| spec.warnings(available)));
        faults.extend(spec.scope().err().map(|error| error.to_string()));
        let unusable = spec.model.as_ref().and_then(|model| agent.connect_model(model, None).err());
        faults.extend(unusable.map(|error| format!("{}: `model`: {error}", spec.source)));
    }
}
