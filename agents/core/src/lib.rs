//! An agent loop whose every step is an extension point.
//!
//! This crate is mechanism only: the loop, its history, models and tools. It prints nothing and
//! holds no policy, so alone it sends no system prompt, refuses no tool call and never gives up.
//! The `hookpoint-extensions` crate supplies those, once a binary names it
//! (`use hookpoint_extensions as _;`). For the whole terminal agent with additions of your own,
//! call `hookpoint_cli::main`.
//!
//! ```no_run
//! use hookpoint_agent::{Agent, AgentContext, Error, Model, ToolContext, Toolbox};
//! use std::sync::Arc;
//!
//! async fn ask(model: Arc<dyn Model>) -> Result<String, Error> {
//!     let agent = Agent::new(Toolbox::linked()?, ToolContext::new(".")?).with_model("mine", model);
//!     AgentContext::new(agent).communicate("What is in this folder?".into()).await
//! }
//! ```

#![warn(missing_docs, clippy::print_stdout, clippy::print_stderr)]
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod agent;
mod commands;
mod context;
mod error;
mod event;
mod files;
mod http;
mod interruption;
mod json;
mod lifecycle;
mod message;
mod nearest;
mod plugins;
mod roster;
mod secrets;
mod settings;
mod stand_in_keys;
mod syntax;
mod task;
mod warning;

pub use agent::{Agent, Step};
/// For implementing [`Command`], [`DynTool`], [`Approver`], [`Model`] and [`TaskRunner`].
pub use async_trait::async_trait;
pub use commands::{Command, CommandInfo, CommandReply, commands};
pub use context::{AgentContext, Reply};
pub use error::Error;
pub use event::{Event, ItemId, ItemKind};
pub use files::{expand_home, read_text, user_dir};
pub use message::{MalformedCall, Message, StopReason, ToolCall, ToolResult, Turn, Usage};
use nearest::{nearest, suggestion};
pub use plugins::{PluginTool, plugin_builder};
pub use roster::{AgentSpec, Roster, Selection};
pub use secrets::Secrets;
pub use settings::{Settings, get_settings_for_prompt, set_settings, settings};
pub use task::TaskHandle;
pub use warning::{Warning, WarningKind};

hookpoint::reexport!(commands::run_command, lifecycle::check, lifecycle::shutdown, lifecycle::startup);
hookpoint::reexport!(commands::list_commands, plugins::plugin_tools, plugins::run_plugin_tool);

// Each of these lists its own public items.
mod mcp;
mod model;
mod scheduler;
mod store;
mod tools;

pub use mcp::*;
pub use model::*;
pub use scheduler::*;
pub use store::*;
pub use tools::*;

#[doc(hidden)]
pub mod __private {
    pub use crate::commands::LINKED_COMMANDS;
    pub use crate::interruption::INTERRUPTED;
    pub use crate::roster::LINKED_AGENTS;
    pub use crate::tools::toolbox::{LINKED_TOOLS, MakeTool, erase};
    pub use linkme;
}
