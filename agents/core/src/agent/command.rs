//! `/commands`, and their registration at link time.

use async_trait::async_trait;
use hookpoint::extensible;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::AgentContext;
use crate::types::{Error, nearest};

/// The characters that may separate the words of a command's name, as in `git:commit` and `spec.plan`.
const NAME_JOINERS: [char; 2] = [':', '.'];

/// A command that a user runs by typing `/name`.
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
    /// The command's name, without the slash.
    fn name(&self) -> &str;

    /// A one-line description for `/help`.
    fn description(&self) -> &str;

    /// Runs the command. `arguments` is the rest of the line, trimmed.
    async fn run(&self, context: &AgentContext, arguments: &str) -> Result<CommandReply, Error>;

    /// Returns the values that a front end may suggest for the first argument. By default, there are none.
    async fn choices(&self, _context: &AgentContext) -> Vec<String> {
        Vec::new()
    }
}

/// A command as `/help` lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CommandInfo {
    /// The command's name, without the slash.
    pub name: String,
    /// A one-line description.
    pub description: String,
    /// Where the command is defined, for use in messages.
    pub source: String,
}

impl CommandInfo {
    /// Describes a command that an extension of [`run_command`](crate::run_command) handles.
    pub fn new(name: impl Into<String>, description: impl Into<String>, source: impl Into<String>) -> Self {
        Self { name: name.into(), description: description.into(), source: source.into() }
    }
}

/// The result of a command, which says what should happen next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CommandReply {
    /// There is nothing to show.
    Done,
    /// Show this text to the user.
    Show(String),
    /// Send this text to the agent, as the user's message.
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

/// The commands that `register_command!` adds.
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
/// Extend its start to push a command onto `commands`. The body adds the commands that were given to
/// `register_command!`.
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
        // A name such as `/notes.txt` could be a file in the root folder, so the line is sent as a message.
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

/// Returns the command's name if `input` is a `/command`. A path such as `/etc/hosts` is not a command.
pub fn command_name(input: &str) -> Option<&str> {
    let name = input.strip_prefix('/')?.split(char::is_whitespace).next()?;
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    name.split(NAME_JOINERS).all(is_word).then_some(name)
}
