//! `task run`. It triggers the schedule, so that Temporal keeps this run from overlapping the others.

use std::time::Duration;

use hookpoint_agent::{Error, RunOutcome, TaskState};
use hookpoint_cli::process;
use temporalio_common::protos::temporal::api::common::v1::WorkflowExecution;
use tokio::time::{Instant, sleep};

use super::{find, status};
use crate::schedules::{POLL_INTERVAL, Scheduled};
use crate::server::Server;

/// How long Temporal may take to close the previous run's workflow, and to start the next.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const SILENCE_BEFORE_NOTICE: Duration = Duration::from_secs(3);
const LONGEST_POLL_INTERVAL: Duration = Duration::from_secs(1);

pub async fn run(server: &Server, name: &str) -> Result<RunOutcome, Error> {
    let before = ready(server, name).await?;
    // From here on, Ctrl-C must not leave a run behind.
    process::listen_for_stop();
    let workflow = trigger(server, &before).await?;
    tokio::select! {
        outcome = outcome(server, &workflow, &before.queue) => outcome,
        () = process::stop_requested() => {
            if !server.withdraw(&workflow).await? {
                server.cancel(&workflow).await?;
            }
            Err(Error::Cancelled)
        }
    }
}

/// Refuses a task that cannot start, and waits for the workflow of a run that has just ended to close.
async fn ready(server: &Server, name: &str) -> Result<Scheduled, Error> {
    let deadline = Instant::now() + START_TIMEOUT;
    loop {
        let scheduled = find(server, name).await?;
        match status(server, &scheduled).await?.task.state {
            TaskState::Idle | TaskState::Error if scheduled.info.running_workflows.is_empty() => return Ok(scheduled),
            TaskState::Idle | TaskState::Error if Instant::now() < deadline => sleep(POLL_INTERVAL).await,
            TaskState::Idle | TaskState::Error => {
                let queue = scheduled.queue;
                return Err(Error::Store(format!(
                    "no worker on the queue `{queue}` has closed the last run of `{name}`"
                )));
            }
            state => return Err(Error::Config(format!("the task `{name}` is {state}"))),
        }
    }
}

async fn trigger(server: &Server, before: &Scheduled) -> Result<WorkflowExecution, Error> {
    let (name, deadline) = (&before.task.spec.name, Instant::now() + START_TIMEOUT);
    server.trigger(name).await?;
    while Instant::now() < deadline {
        let info = find(server, name).await?.info;
        let count = usize::try_from(info.action_count - before.info.action_count).unwrap_or_default();
        let mut new_actions = info.recent_actions.into_iter().rev().take(count);
        // Temporal does not say which action a trigger caused, but the calendar's actions fall on whole seconds.
        let triggered = new_actions.find(|action| action.schedule_time.is_some_and(|time| time.nanos != 0));
        match triggered.and_then(|action| action.start_workflow_result) {
            Some(workflow) => return Ok(workflow),
            None if info.overlap_skipped > before.info.overlap_skipped => {
                return Err(Error::Config(format!("the task `{name}` is {}", TaskState::Running)));
            }
            None => sleep(POLL_INTERVAL).await,
        }
    }
    Err(Error::Store(format!("Temporal has not started the task `{name}` within a minute")))
}

async fn outcome(server: &Server, workflow: &WorkflowExecution, queue: &str) -> Result<RunOutcome, Error> {
    let (began, mut has_said_so) = (Instant::now(), false);
    loop {
        let gone = || {
            Error::Tool(
                "it did not run: the task was removed, or the request was taken for an occurrence that has had its run"
                    .to_owned(),
            )
        };
        let shown = server.run_of(workflow).await?.ok_or_else(gone)?;
        if let Some(outcome) = shown.run.outcome {
            return Ok(outcome);
        }
        if shown.worker.is_none()
            && began.elapsed() > SILENCE_BEFORE_NOTICE
            && !std::mem::replace(&mut has_said_so, true)
        {
            process::print_aside(&format!("waiting for a free worker on the queue `{queue}`"));
        }
        sleep((began.elapsed() / 10).clamp(POLL_INTERVAL, LONGEST_POLL_INTERVAL)).await;
    }
}
