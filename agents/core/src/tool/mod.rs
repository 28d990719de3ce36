//! What a tool is, where it runs, and what it would touch.

mod approval;
mod by_products;
mod caller;
pub(crate) mod config_files;
mod context;
pub(crate) mod cut;
mod decision;
mod path_filter;
mod route;
pub(crate) mod toolbox;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use approval::{Access, ApprovalRequest, Approver};
pub(crate) use caller::Caller;
pub use context::ToolContext;
pub use decision::{Decision, DecisionKind};
pub use path_filter::{PathFilter, Visibility};
pub(crate) use route::Route;
pub use toolbox::Toolbox;

use crate::types::{Error, ToolSpec};

/// A tool that the model can call. Implement it on the struct of the tool's arguments, whose doc comments describe the
/// tool to the model.
///
/// ```
/// use hookpoint_agent::{Error, Tool, ToolContext, Toolbox, register_tool};
///
/// /// Counts the words of a text.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct CountWords {
///     text: String,
/// }
///
/// impl Tool for CountWords {
///     const NAME: &str = "count_words";
///
///     async fn run(self, _: &ToolContext) -> Result<String, Error> {
///         Ok(self.text.split_whitespace().count().to_string())
///     }
/// }
///
/// register_tool!(CountWords);
///
/// let tools = Toolbox::linked()?;
/// assert_eq!(tools.get("count_words")?.spec().description, "Counts the words of a text.");
/// # Ok::<(), Error>(())
/// ```
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    /// The name by which the model calls the tool.
    const NAME: &str;

    /// Returns what [`run`](Self::run) would access, for guards to check. By default, nothing.
    fn accesses(&self, _context: &ToolContext) -> Vec<Access> {
        Vec::new()
    }

    /// Describes what `run` would change, for instance as a diff, for whoever approves the call. By default, `None`.
    ///
    /// It runs before the change is approved, so it must have no effect.
    fn preview(self, _context: &ToolContext) -> impl Future<Output = Result<Option<String>, Error>> + Send {
        async { Ok(None) }
    }

    /// Runs the tool. The model reads the output, or the error.
    ///
    /// The future is dropped if the run is interrupted.
    fn run(self, context: &ToolContext) -> impl Future<Output = Result<String, Error>> + Send;
}

/// A tool whose name and schema are known only at run time. Otherwise implement [`Tool`].
#[async_trait]
pub trait DynTool: Send + Sync {
    /// How the tool is described to the model.
    fn spec(&self) -> &ToolSpec;

    /// Returns what [`call`](Self::call) would access, for guards to check.
    fn accesses(&self, arguments: &Value, context: &ToolContext) -> Result<Vec<Access>, Error>;

    /// Describes what `call` would change, as [`Tool::preview`] does.
    async fn preview(&self, _arguments: &Value, _context: &ToolContext) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// Runs the tool. The model reads the output, or the error.
    async fn call(&self, arguments: Value, context: &ToolContext) -> Result<String, Error>;
}
