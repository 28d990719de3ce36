//! An agent loop whose every step is an extension point.
//!
//! This crate is mechanism only: the loop, its history, models and tools. It prints nothing and
//! holds no policy, so alone it sends no system prompt, refuses no tool call and never gives up.
//! The `hookpoint-extensions` crate supplies those, once a binary names it
//! (`use hookpoint_extensions as _;`).
//!
//! ```no_run
//! use hookpoint_agent::{Agent, AgentContext, Error, Toolbox, connect};
//!
//! # async fn ask() -> Result<(), Error> {
//! let model = connect("openai/local", Some("http://127.0.0.1:8080/v1"))?;
//! let context = AgentContext::new(Agent::new(model, Toolbox::linked()?, ".")?);
//! let answer = context.communicate("What is in this folder?".into()).await?;
//! # Ok(()) }
//! ```

#![warn(missing_docs)]

mod agent;
mod context;
mod error;
mod message;
mod model;
mod task;
mod tools;

pub use agent::{Agent, Step};
pub use context::AgentContext;
pub use error::Error;
pub use message::{MalformedCall, Message, StopReason, ToolCall, ToolResult, Turn, Usage};
pub use model::{Model, ModelError, Prompt, StreamEvent, StreamSink, connect};
pub use task::TaskHandle;
pub use tools::{Access, DynTool, Tool, ToolContext, ToolSpec, Toolbox};

#[doc(hidden)]
pub mod __private {
    pub use crate::tools::toolbox::{LINKED_TOOLS, MakeTool, erase};
    pub use linkme;
}
