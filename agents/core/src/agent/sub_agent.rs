use std::sync::Arc;

use futures::future::BoxFuture;
use hookpoint::extensible;

use super::Agent;
use crate::roster::{AgentSpec, Roster};
use crate::types::Error;

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Has another agent work on `prompt`, and returns its answer.
    ///
    /// The sub-agent has a history of its own, which is not saved. It runs within its caller's
    /// task, so that it is cancelled with it, and has the same approver and the guards of the
    /// caller's profile. Guard this point to limit who may be invoked.
    #[extensible]
    pub async fn invoke_agent(&mut self, agent_name: &str, prompt: String) -> Result<String, Error> {
        let spec = Roster::load(&self.tool_context).get(agent_name)?.clone();
        let mut sub_agent = self.sub_agent(spec)?;
        let answer = sub_agent.work_on(prompt).await;
        self.usage += sub_agent.usage;
        answer
    }

    fn sub_agent(&self, spec: AgentSpec) -> Result<Self, Error> {
        let mut sub_agent = Self {
            depth: self.depth + 1,
            models: self.models.for_sub_agent(),
            plugins: self.plugins.clone(),
            mcp: self.mcp.clone(),
            log: Arc::clone(&self.log),
            ..Self::new(self.own_tools.clone(), self.tool_context.clone())
        };
        sub_agent.set_spec(spec)?;
        Ok(sub_agent)
    }

    /// A monologue under the agent's profile. It is boxed because one may run within another.
    pub(crate) fn work_on(&mut self, message: String) -> BoxFuture<'_, Result<String, Error>> {
        // Now, so that what the start extensions keep is not lost.
        self.forget_last_monologue();
        self.is_prepared = true;
        Box::pin(async { self.spec.scope()?.attach(self.monologue(message)).await })
    }
}
