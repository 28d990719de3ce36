use std::sync::Arc;

use hookpoint::extensible;
use serde_json::Value;

use crate::{Access, Agent, Error, plugin_tools};

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Runs one tool call and returns its output.
    ///
    /// Guard it to approve or refuse calls, and extend its end to edit their output. An error, a
    /// guard's included, becomes the call's result: the model reads it, and the loop goes on.
    #[extensible]
    pub async fn run_tool(&mut self, tool_name: &str, tool_args: Value) -> Result<String, Error> {
        self.tools.get(tool_name)?.call(tool_args, &self.tool_context).await
    }

    /// Brings the plugins' tools up to date. Each monologue does so as it begins.
    pub async fn refresh_tools(&mut self) -> Result<(), Error> {
        let offered = plugin_tools(Vec::new()).await?;
        self.plugin_tool_names.drain(..).for_each(|name| self.tools.remove(&name));
        for tool in offered {
            let (name, plugin) = (tool.spec.name.clone(), tool.plugin.clone());
            let clash =
                |error| format!("plugin `{plugin}`: {error}. Rename it, or run `hookpoint plugins disable {plugin}`");
            self.tools.add(Arc::new(tool)).map_err(|error| Error::Config(clash(error)))?;
            self.plugin_tool_names.push(name);
        }
        Ok(())
    }

    /// What [`run_tool`](Self::run_tool) would touch, given these arguments.
    pub fn accesses(&self, tool_name: &str, tool_args: &Value) -> Result<Vec<Access>, Error> {
        self.tools.get(tool_name)?.accesses(tool_args, &self.tool_context)
    }
}
