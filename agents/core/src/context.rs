use std::sync::Arc;

use hookpoint::{Scope, extensible};
use tokio::sync::Mutex;

use crate::agent::Interjections;
use crate::{Agent, CommandReply, Error, TaskHandle, commands, run_command};

/// A conversation with an agent. Clones share it, and their tasks take turns.
#[derive(Debug, Clone)]
pub struct AgentContext {
    agent: Arc<Mutex<Agent>>,
    interjections: Arc<Interjections>,
}

#[extensible(module = "hookpoint_agent")]
impl AgentContext {
    /// Starts a conversation with `agent`.
    pub fn new(agent: Agent) -> Self {
        Self { interjections: Arc::clone(&agent.interjections), agent: Arc::new(Mutex::new(agent)) }
    }

    /// Waits until no task is using the agent, and lends it.
    ///
    /// An extension of one of [`Agent`]'s points is inside such a task, and must use `this` instead.
    pub async fn agent(&self) -> impl std::ops::DerefMut<Target = Agent> + Send + '_ {
        self.agent.lock().await
    }

    /// Acts on what a user typed, be it a `/command` or a message, and returns what to show.
    pub async fn submit(&self, input: String) -> Result<Option<String>, Error> {
        let message = match commands::name_in(&input) {
            None => input,
            Some(name) => match run_command(self, name, &input).await? {
                CommandReply::Done => return Ok(None),
                CommandReply::Show(text) => return Ok(Some(text)),
                CommandReply::Send(message) => message,
            },
        };
        self.communicate(message).await.map(Some)
    }

    /// Gives the running task, or else the next, something that the user said meanwhile.
    ///
    /// A request to the model is dropped at once. A tool call that has begun finishes first. Either
    /// way the iteration ends in [`Error::Interjection`].
    pub fn interject(&self, text: String) {
        self.interjections.push(text);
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
    /// Extend its end to attach callbacks to the task's handle.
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
