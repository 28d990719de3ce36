//! The agent's state. Its points are in the modules below, one for each stage of the loop.

mod history;
mod interjections;
mod log;
mod model_call;
mod monologue;
mod prompt;
mod state;
mod tool_call;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use hookpoint::Plugins;
pub(crate) use interjections::Interjections;
pub use monologue::Step;
use state::TypeMap;

use crate::{Model, Session, ToolContext, Toolbox, Usage};

/// A model, the tools it may call, and what has been said so far.
pub struct Agent {
    model: Arc<dyn Model>,
    tools: Toolbox,
    /// Which of `tools` are plugins'.
    plugin_tool_names: Vec<String>,
    plugins: Option<Arc<Plugins>>,
    tool_context: ToolContext,
    session: Session,
    pub(crate) interjections: Arc<Interjections>,
    items: AtomicU64,
    iteration: u64,
    usage: Usage,
    turn_state: TypeMap,
    monologue_state: TypeMap,
}

impl Agent {
    /// Creates an agent with an empty session that is saved nowhere.
    pub fn new(model: Arc<dyn Model>, tools: Toolbox, tool_context: ToolContext) -> Self {
        Self {
            model,
            tools,
            plugin_tool_names: Vec::new(),
            plugins: None,
            tool_context,
            session: Session::in_memory(),
            interjections: Arc::default(),
            items: AtomicU64::new(0),
            iteration: 0,
            usage: Usage::default(),
            turn_state: TypeMap::default(),
            monologue_state: TypeMap::default(),
        }
    }

    /// Makes it carry on `session`.
    pub fn with_session(mut self, session: Session) -> Self {
        self.session = session;
        self
    }

    /// Lets extensions reach the process's plugins, as to watch their files.
    pub fn with_plugins(mut self, plugins: Arc<Plugins>) -> Self {
        self.plugins = Some(plugins);
        self
    }

    /// What was given to [`with_plugins`](Self::with_plugins).
    pub fn plugins(&self) -> Option<&Plugins> {
        self.plugins.as_deref()
    }

    /// The model that it asks.
    pub fn model(&self) -> &dyn Model {
        &*self.model
    }

    /// The tools that the model is offered.
    pub fn tools(&self) -> &Toolbox {
        &self.tools
    }

    /// The tools, to add to.
    pub fn tools_mut(&mut self) -> &mut Toolbox {
        &mut self.tools
    }

    /// Where its tools run.
    pub fn tool_context(&self) -> &ToolContext {
        &self.tool_context
    }

    /// The folder in which relative paths start: absolute, and free of symbolic links.
    pub fn working_dir(&self) -> &Path {
        self.tool_context.working_dir()
    }

    /// Its conversation.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Its conversation, to add to or to keep state with.
    pub fn session_mut(&mut self) -> &mut Session {
        &mut self.session
    }

    /// The number of the iteration that is running or last ran, from 1 in each monologue.
    pub fn iteration(&self) -> u64 {
        self.iteration
    }

    /// The tokens that this monologue has taken so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("working_dir", &self.working_dir())
            .field("tools", &self.tools)
            .field("session", &self.session.id())
            .finish_non_exhaustive()
    }
}
