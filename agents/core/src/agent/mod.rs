//! The agent's state. Its points are in the modules below, one for each stage of the loop.

pub(crate) mod command;
mod context;
mod history;
mod host_functions;
mod interjections;
pub(crate) mod lifecycle;
mod link;
mod log;
mod model_call;
mod model_choice;
mod monologue;
pub(crate) mod plugins;
mod prompt;
mod state;
mod sub_agent;
mod switch;
mod task_handle;
mod tool_call;
mod tools;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

pub use command::{Command, CommandInfo, CommandReply, commands};
pub use context::{AgentContext, Reply};
use hookpoint::Plugins;
use interjections::Interjections;
pub use link::AgentLink;
use log::Log;
use model_choice::Models;
pub use monologue::Step;
pub use plugins::{PluginTool, plugin_builder};
use switch::Parked;
pub use task_handle::TaskHandle;

use crate::mcp::McpManager;
use crate::model::Prompt;
use crate::roster::AgentSpec;
use crate::store::Session;
use crate::tool::{ToolContext, Toolbox};
use crate::types::{Error, TypeMap, Usage};

/// A model, the tools it may call, and what has been said so far.
pub struct Agent {
    spec: AgentSpec,
    depth: u32,
    models: Models,
    /// What it was created with, of which `tools` is what is on offer.
    own_tools: Toolbox,
    tools: Toolbox,
    plugins: Option<Arc<Plugins>>,
    mcp: McpManager,
    tool_context: ToolContext,
    session: Session,
    /// For the next to reuse its messages.
    last_prompt: Mutex<Prompt>,
    pub(crate) interjections: Arc<Interjections>,
    log: Arc<Log>,
    iteration: u64,
    usage: Usage,
    /// What the session had taken when it was last saved, once more has been counted.
    earlier_usage: Option<Usage>,
    unsaved_usage: Usage,
    link: AgentLink,
    /// The id of the session for which `session_start` has run.
    started_session: Option<String>,
    turn_state: TypeMap,
    monologue_state: TypeMap,
    /// Whether the state was reset for the monologue that is about to begin.
    is_prepared: bool,
}

impl Agent {
    /// Creates the default agent, with the model of the [`settings`](crate::settings) and an empty
    /// session that is saved nowhere.
    pub fn new(tools: Toolbox, tool_context: ToolContext) -> Self {
        Self {
            spec: AgentSpec::default(),
            depth: 0,
            models: Models::default(),
            own_tools: tools.clone(),
            tools,
            plugins: None,
            mcp: McpManager::new(tool_context.clone()),
            link: AgentLink::new(tool_context.clone()),
            tool_context,
            session: Session::in_memory(),
            last_prompt: Mutex::default(),
            interjections: Arc::default(),
            log: Arc::default(),
            iteration: 0,
            usage: Usage::default(),
            earlier_usage: None,
            unsaved_usage: Usage::default(),
            started_session: None,
            turn_state: TypeMap::default(),
            monologue_state: TypeMap::default(),
            is_prepared: false,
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

    /// The MCP servers, which it shares with its sub-agents.
    pub fn mcp(&self) -> &McpManager {
        &self.mcp
    }

    /// Which agent it is.
    pub fn spec(&self) -> &AgentSpec {
        &self.spec
    }

    /// Makes it another agent, in the same session. Fails if the profile does not exist.
    pub fn set_spec(&mut self, spec: AgentSpec) -> Result<(), Error> {
        spec.scope()?;
        self.models.current = None;
        self.tools = self.own_tools.selected(&spec.tools);
        self.spec = spec;
        Ok(())
    }

    /// How many agents stand above it: 0 for the main agent, and 1 for its sub-agents.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// The tools that the model is offered.
    pub fn tools(&self) -> &Toolbox {
        &self.tools
    }

    /// The tools on offer, to change until the next [`refresh_tools`](Self::refresh_tools).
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

    /// Begins a session that is saved where its present one is. It stays in that one.
    #[doc(hidden)]
    pub fn new_session(&self) -> Result<Session, Error> {
        self.session.store().map_or_else(|| Ok(Session::in_memory()), |store| store.new_session(self.working_dir()))
    }

    /// The number of the iteration that is running or last ran, from 1 in each monologue.
    pub fn iteration(&self) -> u64 {
        self.iteration
    }

    /// The tokens that this monologue has taken so far, its sub-agents' included.
    pub fn usage(&self) -> Usage {
        self.usage
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("name", &self.spec.name)
            .field("working_dir", &self.working_dir())
            .field("tools", &self.tools)
            .field("session", &self.session.id())
            .finish_non_exhaustive()
    }
}
