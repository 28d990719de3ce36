use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Error, Roster, Tool, ToolContext};

/// Lists the agents that `invoke_agent` can hand work to.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListAgents {}

impl Tool for ListAgents {
    const NAME: &str = "list_agents";

    async fn run(self, context: &ToolContext) -> Result<String, Error> {
        Ok(Roster::load(context)
            .agents()
            .map(|agent| format!("{}: {:.500}\n", agent.name, agent.description))
            .collect())
    }
}

/// Hands a piece of work to another agent, and returns its answer.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct InvokeAgent {
    /// A name from `list_agents`.
    pub agent_name: String,
    /// All that it needs to know. It sees neither this conversation nor earlier invocations.
    pub prompt: String,
}

impl Tool for InvokeAgent {
    const NAME: &str = "invoke_agent";

    /// `Agent::run_tool` takes these calls itself.
    async fn run(self, _: &ToolContext) -> Result<String, Error> {
        Err(Error::Tool("only an agent can invoke another".to_owned()))
    }
}
