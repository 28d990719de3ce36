//! What the agent offers to plugins.
//!
//! `register_tool` and `register_command` are plain callbacks on the points here, so a plugin's
//! tools and commands come and go with the plugin.

use std::path::Path;

use async_trait::async_trait;
use encoding_rs::UTF_8;
use hookpoint::Phase::{self, End, Start};
use hookpoint::plugins::Builder;
use hookpoint::{Plugins, extensible};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::host_functions;
use crate::config::gated::{ClaudeSettings, scripts_of_hooks, scripts_of_servers};
use crate::config::{is_home, project_root, settings};
use crate::mcp;
use crate::roster::Roster;
use crate::tool::cut::shorten;
use crate::tool::{Access, DynTool, ToolContext};
use crate::types::interruption::is_interrupted;
use crate::types::{Error, ToolSpec};

const LONGEST_OUTPUT: usize = 64 << 10;

const SHORT_NAMES: &[(&str, &str, Phase)] = &[
    ("startup", "startup", End),
    ("shutdown", "shutdown", Start),
    ("custom_command", "run_command", Start),
    ("before_message", "AgentContext::communicate", Start),
    ("after_response", "AgentContext::communicate", End),
    ("agent_run_start", "Agent::monologue", Start),
    ("agent_run_end", "Agent::monologue", End),
    ("load_prompt", "Agent::system_prompt", Start),
    ("stream_event", "Agent::on_stream", Start),
    ("pre_tool_call", "Agent::run_tool", Start),
    ("post_tool_call", "Agent::run_tool", End),
    ("approve", "Agent::approve", Start),
    ("before_stop", "Agent::before_stop", Start),
    ("session_start", "Agent::session_start", Start),
    ("before_compact", "Agent::before_compact", Start),
    ("waiting_for_user", "waiting_for_user", Start),
];

/// Returns a plugin builder that is set up for the agent, and ready to [load](Builder::load).
///
/// It has the agent's plugin folders, short names for points, host functions, and Python and Luau modules. Each
/// plugin's settings come from the live [settings](crate::settings). Observers that keep failing are
/// [rested](Builder::rest_failing_observers).
pub fn plugin_builder(user_dir: &Path, working_dir: &Path) -> Builder {
    let root = project_root(working_dir, Some(user_dir));
    let builder = Plugins::builder().version(env!("CARGO_PKG_VERSION"));
    let builder = builder.user_dir(user_dir).project_dir(root.join(".hookpoint"));
    let builder = gate_files(builder, user_dir, working_dir, &root).interrupt_when(is_interrupted);
    let builder = settings().plugins.iter().fold(builder, |builder, (name, values)| builder.settings(name, values));
    // The points that cannot fail only announce events, and one of them is called for every piece of a stream.
    let builder = host_functions::add_to(builder).rest_failing_observers();
    let builder = builder.python_module("hookpoint_agent", include_str!("../../python/hookpoint_agent.py"));
    let builder = builder.luau_module("hookpoint_agent", include_str!("../../luau/hookpoint_agent.luau"));
    SHORT_NAMES.iter().fold(builder, |builder, &(name, point, phase)| {
        builder.short_name(name, format!("hookpoint_agent::{point}"), phase)
    })
}

/// Puts the project's files that need trust behind the gate, each with the scripts that it runs.
fn gate_files(builder: Builder, user_dir: &Path, working_dir: &Path, root: &Path) -> Builder {
    let mut builder = builder.gated_file("settings.toml").gated_file(mcp::FILE_NAME);
    if !is_home(root) {
        builder = builder.gated_file_at(mcp::SHARED_FILE_NAME, root.join(mcp::SHARED_FILE_NAME));
    }
    for name in [mcp::FILE_NAME, mcp::SHARED_FILE_NAME] {
        let root = root.to_owned();
        builder = builder.gated_companions(name, move |bytes| scripts_of_servers(&UTF_8.decode(bytes).0, &root));
    }
    let Ok(context) = ToolContext::new(working_dir) else { return builder };
    let context = context.with_user_dir(std::path::absolute(user_dir).unwrap_or_else(|_| user_dir.to_owned()));
    for place in ClaudeSettings::places(root, context.working_dir()) {
        let name = place.name.clone();
        builder = builder.gated_file_at(&name, &place.path);
        builder = builder.gated_companions(name, move |bytes| scripts_of_hooks(&UTF_8.decode(bytes).0, &place));
    }
    Roster::gated_files(&context).into_iter().fold(builder, |builder, (name, path)| builder.gated_file_at(name, path))
}

/// A tool that a plugin provides. [`run_plugin_tool`] runs it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PluginTool {
    /// How the tool is described to the model.
    pub spec: ToolSpec,
    /// The name of the plugin that provides the tool.
    pub plugin: String,
    /// Whether the plugin's author declares that a call needs no approval.
    #[serde(default)]
    pub harmless: bool,
}

/// Collects the plugins' tools, as each monologue begins.
#[extensible(module = "hookpoint_agent")]
pub async fn plugin_tools(tools: Vec<PluginTool>) -> Result<Vec<PluginTool>, Error> {
    Ok(tools)
}

/// Runs a plugin's tool, once the guards of `run_tool` have let the call through.
///
/// The plugin that provides the tool extends this point's start, and returns the output early.
#[extensible(module = "hookpoint_agent")]
pub async fn run_plugin_tool(tool_name: &str, _tool_args: &Value) -> Result<String, Error> {
    Err(Error::Tool(format!("the plugin that had `{tool_name}` has it no longer")))
}

#[async_trait]
impl DynTool for PluginTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn accesses(&self, arguments: &Value, _: &ToolContext) -> Result<Vec<Access>, Error> {
        Ok(Vec::from_iter((!self.harmless).then(|| Access::Other(format!("run a plugin's code with {arguments}")))))
    }

    async fn call(&self, arguments: Value, context: &ToolContext) -> Result<String, Error> {
        let output = run_plugin_tool(&self.spec.name, &arguments).await?;
        Ok(shorten(output, LONGEST_OUTPUT, "\n[Cut at 64 KiB.]", context.secrets()))
    }
}
