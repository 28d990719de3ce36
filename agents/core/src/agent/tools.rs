//! The tools that involve other agents, and the set of all tools that a binary has.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::builtin_tools;
use crate::roster::Roster;
use crate::tool::toolbox::{LINKED_TOOLS, MakeTool, erase};
use crate::tool::{Tool, ToolContext, Toolbox};
use crate::types::Error;

const AGENT_TOOLS: &[MakeTool] = &[erase::<InvokeAgent>, erase::<ListAgents>];

impl Toolbox {
    /// The built-in tools, and every tool in the binary that was given to [`register_tool!`](crate::register_tool).
    pub fn linked() -> Result<Self, Error> {
        let mut toolbox = Self::default();
        builtin_tools::ALL.iter().chain(AGENT_TOOLS).chain(LINKED_TOOLS).try_for_each(|make| toolbox.add(make()))?;
        Ok(toolbox)
    }
}

/// Lists the agents that `invoke_agent` can hand work to.
#[derive(Deserialize, JsonSchema)]
struct ListAgents {}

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
pub(super) struct InvokeAgent {
    /// A name from `list_agents`.
    pub agent_name: String,
    /// All that it needs to know. It sees neither this conversation nor earlier invocations.
    pub prompt: String,
}

impl Tool for InvokeAgent {
    const NAME: &str = "invoke_agent";

    /// Always fails: `Agent::run_tool` handles calls of this tool itself.
    async fn run(self, _: &ToolContext) -> Result<String, Error> {
        Err(Error::Tool("only an agent can invoke another".to_owned()))
    }
}
