//! `/commands`, and their registration at link time.

use async_trait::async_trait;
use hookpoint::extensible;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::AgentContext;
use crate::types::{Error, nearest};

/// What may stand between the words of a name, as in `git:commit` and `spec.plan`.
const NAME_JOINERS: [char; 2] = [':', '.'];

/// Something that a user runs by typing `/name`.
///
/// ```
/// use hookpoint_agent::{AgentContext, Command, CommandReply, Error, async_trait, register_command};
///
/// struct Review;
///
/// #[async_trait]
/// impl Command for Review {
///     fn name(&self) -> &str {
///         "review"
///     }
///
///     fn description(&self) -> &str {
///         "Ask for a review of a file"
///     }
///
///     async fn run(&self, _: &AgentContext, file: &str) -> Result<CommandReply, Error> {
///         Ok(CommandReply::Send(format!("Review {file}.")))
///     }
/// }
///
/// register_command!(Review);
///
/// assert!(hookpoint_agent::commands().any(|command| command.name() == "review"));
/// ```
#[async_trait]
pub trait Command: Send + Sync {
    /// What follows the slash.
    fn name(&self) -> &str;

    /// One line for `/help`.
    fn description(&self) -> &str;

    /// Does the work. `arguments` is the rest of the line, trimmed.
    async fn run(&self, context: &AgentContext, arguments: &str) -> Result<CommandReply, Error>;

    /// What a front end may offer as its first argument. By default, nothing.
    async fn choices(&self, _context: &AgentContext) -> Vec<String> {
        Vec::new()
    }
}

/// A command as `/help` lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CommandInfo {
    /// What follows the slash.
    pub name: String,
    /// One line.
    pub description: String,
    /// Where it comes from, for messages.
    pub source: String,
}

impl CommandInfo {
    /// Describes a command that an extension of [`run_command`](crate::run_command) handles.
    pub fn new(name: impl Into<String>, description: impl Into<String>, source: impl Into<String>) -> Self {
        Self { name: name.into(), description: description.into(), source: source.into() }
    }
}

/// What a command came to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CommandReply {
    /// There is nothing to show.
    Done,
    /// Show this to the user.
    Show(String),
    /// Send this to the agent, as the user's message.
    Send(String),
    /// End the conversation.
    Exit,
}

/// Adds a constant [`Command`] to [`commands`], in any binary that names its crate.
#[macro_export]
macro_rules! register_command {
    ($command:expr) => {
        const _: () = {
            #[$crate::__private::linkme::distributed_slice($crate::__private::LINKED_COMMANDS)]
            #[linkme(crate = $crate::__private::linkme)]
            static __COMMAND: &dyn $crate::Command = &$command;
        };
    };
}

#[doc(hidden)]
#[linkme::distributed_slice]
pub static LINKED_COMMANDS: [&dyn Command];

/// Every command that was given to [`register_command!`], sorted by name.
pub fn commands() -> impl Iterator<Item = &'static dyn Command> {
    let mut commands = LINKED_COMMANDS.to_vec();
    commands.sort_by_key(|command| command.name());
    commands.into_iter()
}

/// Collects every command, sorted by name, for `/help` and completion.
///
/// Extend its start to push one onto `commands`. The body adds those of the registry.
#[extensible(module = "hookpoint_agent")]
pub async fn list_commands(_context: &AgentContext, mut commands: Vec<CommandInfo>) -> Result<Vec<CommandInfo>, Error> {
    commands.extend(LINKED_COMMANDS.iter().map(|it| CommandInfo::new(it.name(), it.description(), "built in")));
    commands.sort_by_cached_key(|command| command.name.to_lowercase());
    Ok(commands)
}

/// Runs the command `name`. `command` is the whole line that the user typed.
///
/// Extend its start, and return early, to handle a command that is not in the registry.
#[extensible(module = "hookpoint_agent")]
pub async fn run_command(context: &AgentContext, name: &str, command: &str) -> Result<CommandReply, Error> {
    let arguments = command.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim());
    match Vec::from_iter(commands().filter(|known| known.name().eq_ignore_ascii_case(name)))[..] {
        [found] => found.run(context, arguments).await,
        // It may as well be a file in the root folder.
        [] if name.contains(NAME_JOINERS) => Ok(CommandReply::Send(command.to_owned())),
        [] => {
            let known = list_commands(context, Vec::new()).await?.into_iter().map(|known| known.name);
            let hint = nearest(name, known).map(|nearest| format!("; the nearest is /{nearest}")).unwrap_or_default();
            Err(Error::Config(format!(
                "there is no command /{name}{hint}. To send it as a message, put a space before it"
            )))
        }
        _ => Err(Error::Config(format!("two commands are named /{name}"))),
    }
}

/// The name of the command that `input` is, if it is one. A path such as `/etc/hosts` is not.
pub fn name_in(input: &str) -> Option<&str> {
    let name = input.strip_prefix('/')?.split(char::is_whitespace).next()?;
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    name.split(NAME_JOINERS).all(is_word).then_some(name)
}
