//! An MCP server's tool, wrapped as a tool of the agent.

use std::sync::Arc;

use hookpoint_agent::{Access, DynTool, Error, McpManager, ToolContext, ToolSpec, Toolbox, async_trait};
use serde_json::Value;
use uuid::Uuid;

/// The strictest limit that any provider puts on the length of a tool's name.
const LONGEST_NAME: usize = 64;
const TAG_LENGTH: usize = 8;

pub struct McpTool {
    manager: McpManager,
    server: String,
    /// The server's own name for the tool.
    own_name: String,
    spec: ToolSpec,
}

impl McpTool {
    /// Adds `tool` to `tools` as `<server>_<tool>`, and returns that name.
    /// A name that is too long or already taken gets a hash as a suffix, which is the same in every run.
    pub fn add_to(tools: &mut Toolbox, manager: &McpManager, server: &str, tool: &ToolSpec) -> Result<String, Error> {
        let mut add = |name: String| {
            let mut spec = tool.clone();
            spec.name.clone_from(&name);
            tools
                .add(Arc::new(Self {
                    manager: manager.clone(),
                    server: server.into(),
                    own_name: tool.name.clone(),
                    spec,
                }))
                .map(|()| name)
        };
        let name = portable(&format!("{server}_{}", tool.name));
        if name.len() <= LONGEST_NAME && add(name.clone()).is_ok() {
            return Ok(name);
        }
        let tag = Uuid::new_v5(&Uuid::nil(), format!("{server}\n{}", tool.name).as_bytes()).to_string();
        add(format!("{name:.*}_{tag:.TAG_LENGTH$}", LONGEST_NAME - TAG_LENGTH - 1))
    }
}

/// Rewrites `name` to use only characters that every provider accepts, and to start with one that Gemini accepts.
fn portable(name: &str) -> String {
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
    if name.starts_with(|first: char| first.is_ascii_digit() || first == '-') { format!("_{name}") } else { name }
}

#[async_trait]
impl DynTool for McpTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    /// A server's claim that a tool only reads is not trusted.
    fn accesses(&self, arguments: &Value, _: &ToolContext) -> Result<Vec<Access>, Error> {
        Ok(vec![Access::Other(format!("call `{}` of MCP server `{}` with {arguments}", self.own_name, self.server))])
    }

    async fn call(&self, arguments: Value, _: &ToolContext) -> Result<String, Error> {
        Ok(self.manager.call_tool(&self.server, &self.own_name, &arguments).await?)
    }
}
