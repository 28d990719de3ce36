use hookpoint::Scope;

use crate::model::ModelOptions;
use crate::tool::Toolbox;
use crate::types::{Error, Selection, suggestion};

/// What an agent file says. The default has every tool and server, and no prompt of its own.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AgentSpec {
    /// What `--agent` and `invoke_agent` take.
    pub name: String,
    /// A name for people.
    pub display_name: Option<String>,
    /// What it is for.
    pub description: String,
    /// Who it is. This is plain text, and no template.
    pub system_prompt: String,
    /// A greeting for the user who switches to it.
    pub user_prompt: Option<String>,
    /// The tools that it is offered, those of MCP servers aside.
    pub tools: Selection,
    /// The MCP servers whose tools it is offered.
    pub mcp_servers: Selection,
    /// The model that it asks, in place of the usual one.
    pub model: Option<String>,
    /// Its `model_settings`.
    pub model_options: ModelOptions,
    /// The tree of extensions that is on while it works.
    pub profile: Option<String>,
    /// Where it is defined, for messages.
    pub source: String,
    /// What was ignored in its file.
    pub(super) ignored: Vec<String>,
}

impl AgentSpec {
    /// The name of the agent that works unless another is chosen.
    #[doc(hidden)]
    pub const DEFAULT_NAME: &str = "coding";

    /// A scope in which its profile is on.
    pub fn scope(&self) -> Result<Scope, Error> {
        let Some(profile) = &self.profile else { return Ok(Scope::default()) };
        let built = Scope::builder().profile(profile).build();
        built.map_err(|error| Error::Config(format!("{}: `profile`: {error}", self.source)))
    }

    /// A message for each thing in its file that has no effect, such as a tool that is not `available`.
    #[doc(hidden)]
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
        }
    }
}
