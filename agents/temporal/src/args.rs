//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Parser, Subcommand};
use hookpoint_cli::task::{NewTask, ToolArgs, seconds};

/// Runs Hookpoint's scheduled tasks across machines, on Temporal.
///
/// The address, namespace, API key and TLS come from Temporal's own variables, such as TEMPORAL_ADDRESS and
/// TEMPORAL_API_KEY, or from its temporal.toml.
#[derive(Debug, Parser)]
#[command(name = "hookpoint-temporal", version)]
pub struct Args {
    #[command(flatten)]
    pub common: CommonArgs,

    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, clap::Args)]
pub struct CommonArgs {
    /// The Temporal server. By default TEMPORAL_ADDRESS, or else localhost:7233
    #[arg(long, global = true, value_name = "HOST:PORT")]
    pub address: Option<String>,

    /// The Temporal namespace. By default TEMPORAL_NAMESPACE, or else default
    #[arg(long, global = true, value_name = "NAME")]
    pub namespace: Option<String>,

    /// The queue that a worker serves, or whose workers are to run a new task
    #[arg(long, global = true, value_name = "NAME", default_value = "hookpoint", value_parser = NonEmptyStringValueParser::new())]
    pub queue: String,

    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Add, list, run or remove tasks
    #[command(subcommand)]
    Task(TaskCommand),
    /// Run the tasks of a queue on this machine, until SIGTERM or Ctrl-C
    Worker(WorkerArgs),
}

#[derive(Debug, Subcommand)]
pub enum TaskCommand {
    /// Add a task
    Add(Box<AddArgs>),
    /// List the tasks of every queue
    List,
    /// Show a task and its runs
    Show(Named),
    /// Have a worker run a task now, and print its answer
    Run(Named),
    /// Undo disable
    Enable(Named),
    /// Keep a task from starting
    Disable(Named),
    /// Remove a task. Its sessions stay on the workers
    Remove(Named),
    /// Copy the tasks of `hookpoint task list`, disabled
    Import,
}

#[derive(Debug, clap::Args)]
pub struct Named {
    /// The task's name
    pub name: String,
}

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("session", |arg| arg.help("Begin the name of each run's session with this")),
    mut_arg("fresh", |arg| arg.help("Changes nothing: each run has a new session"))
)]
pub struct AddArgs {
    #[command(flatten)]
    pub task: NewTask,

    /// The folder that it runs in on a worker. By default this one
    #[arg(long, value_name = "PATH", default_value = ".", hide_default_value = true)]
    pub folder: PathBuf,

    /// The agent that does its runs
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,

    #[command(flatten)]
    pub tools: ToolArgs,
}

#[derive(Debug, clap::Args)]
pub struct WorkerArgs {
    /// Run tasks in this folder and those below it. Repeat it for more
    #[arg(long, value_name = "PATH", required = true)]
    pub folder: Vec<PathBuf>,

    /// How many tasks to run at once. By default the setting max_parallel_tasks
    #[arg(long, value_name = "COUNT")]
    pub parallel: Option<NonZeroUsize>,

    /// The agent's binary: a path, or a name on PATH
    #[arg(long, value_name = "PROGRAM", default_value = "hookpoint")]
    pub binary: PathBuf,

    #[command(flatten)]
    pub permits: Permits,

    /// Change a setting for every run
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,

    /// End a run as an error when its worker and the server have lost contact for this long
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = heartbeat_timeout)]
    pub heartbeat_timeout: u64,
}

/// What a task may ask for on this worker, beyond what the worker's own settings give every run.
#[derive(Debug, clap::Args)]
pub struct Permits {
    /// Run tasks that have --yes, or any allow rule
    #[arg(long = "permit-yes")]
    pub approve_all: bool,

    /// Run tasks that have exactly this allow rule. Repeat it for more
    #[arg(long = "permit-allow", value_name = "RULE")]
    pub allow_rules: Vec<String>,

    /// Run tasks that have this --base-url, which then gets this machine's key for their provider
    #[arg(long = "permit-base-url", value_name = "URL")]
    pub base_urls: Vec<String>,

    /// Run tasks whose prompt is this /command
    #[arg(long = "permit-command", value_name = "NAME")]
    pub commands: Vec<String>,
}

fn heartbeat_timeout(text: &str) -> Result<u64, String> {
    seconds(text)
        .and_then(|seconds| (3..=3_600).contains(&seconds).then_some(seconds).ok_or("write from 3s to 1h".into()))
}
