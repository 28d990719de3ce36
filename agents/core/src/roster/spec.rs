use hookpoint::Scope;

use super::ToolLimits;
use crate::model::ModelOptions;
use crate::tool::Toolbox;
use crate::types::{Error, Selection, suggestion};

/// An agent's definition, as an agent file gives it. The default has every tool and server, and no prompt of its own.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AgentSpec {
    /// The agent's name, as `--agent` and `invoke_agent` take it.
    pub name: String,
    /// A name to show to people.
    pub display_name: Option<String>,
    /// What the agent is for.
    pub description: String,
    /// The agent's own system prompt. It is plain text, not a template.
    pub system_prompt: String,
    /// A greeting for the user who switches to this agent.
    pub user_prompt: Option<String>,
    /// The tools that the agent is offered, apart from those of MCP servers.
    pub tools: Selection,
    /// The MCP servers whose tools the agent is offered.
    pub mcp_servers: Selection,
    /// The model that the agent uses in place of the usual one.
    pub model: Option<String>,
    /// The options from the file's `model_settings`.
    pub model_options: ModelOptions,
    /// The name of the profile, a tree of extensions, that is on while the agent works.
    pub profile: Option<String>,
    /// Where the agent is defined, for use in messages.
    pub source: String,
    /// A message for each part of the file that was ignored.
    pub(super) ignored: Vec<String>,
    /// The fields that mean something only to Claude Code, and restrict nothing.
    pub(super) unused: Vec<String>,
    pub(super) limits: ToolLimits,
}

impl AgentSpec {
    /// The name of the agent that works unless another is chosen.
    pub const DEFAULT_NAME: &str = "coding";

    /// Returns a scope in which the agent's profile is on.
    pub fn scope(&self) -> Result<Scope, Error> {
        let Some(profile) = &self.profile else { return Ok(Scope::default()) };
        let built = Scope::builder().profile(profile).build();
        built.map_err(|error| Error::Config(format!("{}: `profile`: {error}", self.source)))
    }

    /// What the agent may do with its tools. An extension enforces this.
    pub fn limits(&self) -> &ToolLimits {
        &self.limits
    }

    /// The harmless fields of the agent's file that have no effect here.
    pub fn unused_fields(&self) -> &[String] {
        &self.unused
    }

    /// Returns a message for each part of the agent's file that has no effect, such as a tool that is not `available`.
    pub fn warnings(&self, available: &Toolbox) -> Vec<String> {
        let known = Vec::from_iter(available.specs().map(|spec| &spec.name));
        let is_of_a_server = |name: &str| {
            self.mcp_servers
                .names()
                .iter()
                .any(|server| name.strip_prefix(server).is_some_and(|it| it.starts_with('_')))
        };
        let unknown = self.tools.names().iter().filter(|name| !known.iter().any(|it| it.eq_ignore_ascii_case(name)));
        let unknown = unknown.filter(|name| !is_of_a_server(name)).map(|name| {
            let hint = suggestion(name, &known);
            format!("`tools`: there is no tool `{name}`{hint}")
        });
        self.ignored.iter().cloned().chain(unknown).map(|warning| format!("{}: {warning}", self.source)).collect()
    }
}

impl Default for AgentSpec {
    fn default() -> Self {
        Self {
            name: Self::DEFAULT_NAME.to_owned(),
            display_name: None,
            description: "Does any work on the project, with every tool and MCP server".to_owned(),
            system_prompt: String::new(),
            user_prompt: None,
            tools: Selection::All,
            mcp_servers: Selection::All,
            model: None,
            model_options: ModelOptions::default(),
            profile: None,
            source: "built in".to_owned(),
            ignored: Vec::new(),
            unused: Vec::new(),
            limits: ToolLimits::default(),
        }
    }
}
