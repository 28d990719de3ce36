//! `hookpoint-temporal task`.

mod add;
mod run_now;

use futures::{StreamExt, TryStreamExt, stream};
use hookpoint_agent::{Error, Task, TaskState};
use hookpoint_cli::process;
use hookpoint_cli::task::{self, RUNS_IN_TABLE, ShownTask};
use jiff::Timestamp;
use temporalio_common::protos::temporal::api::schedule::v1::SchedulePatch;

use crate::Invocation;
use crate::args::TaskCommand;
use crate::runs::{CONCURRENT_REQUESTS, MOST_RUNS};
use crate::schedules::Scheduled;
use crate::server::Server;

const PROGRAM: &str = "hookpoint-temporal";

pub async fn run(command: &TaskCommand, invocation: &Invocation) -> Result<(), Error> {
    let (connect, json) = (invocation.profile.connect(), invocation.json);
    match command {
        TaskCommand::Add(args) => add::add(args, invocation).await,
        TaskCommand::Import => add::import(invocation).await,
        TaskCommand::List => list(&connect.await?, json).await,
        TaskCommand::Show(task) => show(&connect.await?, &task.name, json).await,
        TaskCommand::Run(task) => task::print_outcome(run_now::run(&connect.await?, &task.name).await?, json),
        TaskCommand::Enable(task) => set_paused(&connect.await?, &task.name, false, json).await,
        TaskCommand::Disable(task) => set_paused(&connect.await?, &task.name, true, json).await,
        TaskCommand::Remove(task) => remove(&connect.await?, &task.name).await,
    }
}

async fn list(server: &Server, json: bool) -> Result<(), Error> {
    let read = async |name: String| match server.scheduled(&name).await? {
        Some(Ok(scheduled)) => status(server, &scheduled).await.map(Some),
        // One task that cannot be read must not hide the others.
        Some(Err(error)) => {
            process::print_aside(&format!("warning: {error}"));
            Ok(None)
        }
        None => Ok(None),
    };
    let tasks = stream::iter(server.names().await?).map(&read).buffered(CONCURRENT_REQUESTS);
    let tasks: Vec<_> = tasks.try_filter_map(futures::future::ok).try_collect().await?;
    task::print_tasks(&tasks, PROGRAM, json)
}

async fn show(server: &Server, name: &str, json: bool) -> Result<(), Error> {
    let scheduled = find(server, name).await?;
    let runs = server.runs(&scheduled, if json { MOST_RUNS } else { RUNS_IN_TABLE }).await?;
    task::print_task(&status(server, &scheduled).await?, &runs, json)
}

async fn set_paused(server: &Server, name: &str, is_paused: bool, json: bool) -> Result<(), Error> {
    find(server, name).await?;
    // A note in the `pause` or `unpause` field is what asks Temporal to take that action.
    let mut patch = SchedulePatch::default();
    *(if is_paused { &mut patch.pause } else { &mut patch.unpause }) =
        format!("{} by {PROGRAM}", if is_paused { "Disabled" } else { "Enabled" });
    server.patch(name, patch).await?;
    task::print_tasks(&[status(server, &find(server, name).await?).await?], PROGRAM, json)
}

async fn remove(server: &Server, name: &str) -> Result<(), Error> {
    // A task that cannot be read can still be removed.
    let _read = server.scheduled(name).await?.ok_or_else(|| unknown(name))?;
    server.remove(name).await?;
    process::print(&format!("Removed `{name}`."))
}

async fn find(server: &Server, name: &str) -> Result<Scheduled, Error> {
    server.scheduled(name).await?.ok_or_else(|| unknown(name))?
}

fn unknown(name: &str) -> Error {
    Error::Config(format!("there is no task `{name}`; see `{PROGRAM} task list`"))
}

/// The task with its current state and the result of its last run.
async fn status(server: &Server, scheduled: &Scheduled) -> Result<ShownTask, Error> {
    let mut task = Task::new(scheduled.task.id.clone(), scheduled.task.spec.clone());
    let mut runs = server.latest_runs(scheduled).await?;
    let is_running = runs.first().is_some_and(|run| run.outcome.is_none());
    if let Some((finished, outcome)) = runs.pop().and_then(|run| Some((run.finished, run.outcome?))) {
        task.state = if outcome.succeeded { TaskState::Idle } else { TaskState::Error };
        (task.last_run, task.last_result) = (finished, Some(outcome.text));
    }
    if is_running {
        task.state = TaskState::Running;
    }
    task.next_run = task.spec.schedule.next_after(Timestamp::now())?;
    if scheduled.is_paused {
        task.disable();
    }
    let mut shown = ShownTask::from(task);
    shown.queue = Some(scheduled.queue.clone());
    Ok(shown)
}
