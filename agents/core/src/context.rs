use std::sync::Arc;

use hookpoint::{Scope, extensible};
use tokio::sync::Mutex;

use crate::{Agent, Error, TaskHandle};

/// A conversation with an agent. Clones share it, and their tasks take turns.
#[derive(Debug, Clone)]
pub struct AgentContext {
    agent: Arc<Mutex<Agent>>,
}

#[extensible(module = "hookpoint_agent")]
impl AgentContext {
    /// Starts a conversation with `agent`.
    pub fn new(agent: Agent) -> Self {
        Self { agent: Arc::new(Mutex::new(agent)) }
    }

    /// Takes a user's message to the agent and returns the answer.
    ///
    /// Extend its start to rewrite or refuse a message, and its end to act on the answer.
    #[extensible]
    pub async fn communicate(&self, message: String) -> Result<String, Error> {
        self.run_task(message).join().await
    }

    /// Starts work on a message in a task of its own, under the caller's scope.
    ///
    /// Extend its end to get at the task's handle.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    #[extensible]
    pub fn run_task(&self, message: String) -> TaskHandle {
        let agent = Arc::clone(&self.agent);
        let work = async move { agent.lock().await.monologue(message).await };
        TaskHandle::spawn(Scope::current().attach(work))
    }
}
