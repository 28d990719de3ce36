//! The agent's state. Its points are in the modules below, one for each stage of the loop.

mod history;
mod model_call;
mod monologue;
mod prompt;
mod tool_call;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use monologue::Step;

use crate::{Error, Message, Model, ToolContext, Toolbox};

/// A model, the tools it may call, and what has been said so far.
pub struct Agent {
    model: Arc<dyn Model>,
    tools: Toolbox,
    tool_context: ToolContext,
    history: Vec<Message>,
}

impl Agent {
    /// Creates an agent with an empty history, which works in the folder `working_dir`.
    pub fn new(model: Arc<dyn Model>, tools: Toolbox, working_dir: impl AsRef<Path>) -> Result<Self, Error> {
        let tool_context = ToolContext::new(working_dir)?;
        Ok(Self { model, tools, tool_context, history: Vec::new() })
    }

    /// The tools that the model is offered.
    pub fn tools(&self) -> &Toolbox {
        &self.tools
    }

    /// The folder in which relative paths start: absolute, and free of symbolic links.
    pub fn working_dir(&self) -> &Path {
        self.tool_context.working_dir()
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("working_dir", &self.working_dir())
            .field("tools", &self.tools)
            .field("messages", &self.history.len())
            .finish_non_exhaustive()
    }
}
