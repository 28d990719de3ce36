//! Reading a run from its workflow's history.
//!
//! The outcome is taken from the activity's events, so it is known even while no worker is up to close the workflow.

use hookpoint_agent::{Error, RunOutcome, TaskRun, Usage};
use hookpoint_cli::task::ShownRun;
use temporalio_common::protos::temporal::api::failure::v1::Failure;
use temporalio_common::protos::temporal::api::failure::v1::failure::FailureInfo;
use temporalio_common::protos::temporal::api::history::v1::HistoryEvent;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;

use crate::formats::{self, Report, Start, timestamp};

pub const WORKER_LOST: &str = "its worker died or lost contact with Temporal";
/// The termination reason for a workflow that was ended before any worker took it. Such a workflow is not a run.
pub const WITHDRAWN: &str = "hookpoint-temporal withdrew it before a worker took it";

/// An activity that is still running. Temporal adds it to the history only when it ends.
pub struct Progress {
    pub worker: String,
    pub start: Option<Start>,
}

/// Reads the run that `events` describe. Returns `None` if the workflow ran nothing, or there are no events.
pub fn run_in(events: Vec<HistoryEvent>, progress: Option<Progress>) -> Option<ShownRun> {
    let mut run = TaskRun::new(None, timestamp(events.first()?.event_time)?);
    let (mut worker, mut start) = progress.map_or((None, None), |it| (Some(it.worker), it.start));
    for event in events {
        let outcome = match event.attributes {
            Some(Attributes::ActivityTaskStartedEventAttributes(taken)) => {
                worker = Some(taken.identity);
                continue;
            }
            Some(Attributes::ActivityTaskCompletedEventAttributes(completed)) => {
                match formats::from_payloads(completed.result.as_ref()) {
                    Ok(Report::Skipped) => return None,
                    Ok(Report::Ran { start: reported, outcome }) => {
                        start = Some(reported);
                        outcome
                    }
                    Err(error) => failed(format!("cannot read this run: {error}")),
                }
            }
            Some(Attributes::ActivityTaskTimedOutEventAttributes(timed_out)) => {
                start = timed_out.failure.as_ref().and_then(last_heartbeat);
                failed(WORKER_LOST)
            }
            Some(Attributes::ActivityTaskFailedEventAttributes(it)) => failed(it.failure.unwrap_or_default().message),
            Some(Attributes::WorkflowExecutionFailedEventAttributes(it)) => {
                failed(it.failure.unwrap_or_default().message)
            }
            Some(Attributes::WorkflowExecutionCanceledEventAttributes(_)) => failed(Error::Cancelled),
            Some(Attributes::WorkflowExecutionTimedOutEventAttributes(_)) => failed("Temporal ended it at a timeout"),
            Some(Attributes::WorkflowExecutionTerminatedEventAttributes(it)) if it.reason == WITHDRAWN => return None,
            Some(Attributes::WorkflowExecutionTerminatedEventAttributes(_)) => failed("it was terminated in Temporal"),
            _ => continue,
        };
        (run.finished, run.outcome) = (timestamp(event.event_time), Some(outcome));
        break;
    }
    if let Some(start) = &start {
        (run.due, run.started) = (start.due, start.started);
    }
    let mut shown = ShownRun::from(run);
    shown.worker = worker;
    shown.session = start.and_then(|start| start.session);
    Some(shown)
}

pub fn failed(cause: impl ToString) -> RunOutcome {
    RunOutcome::new(Err(cause.to_string()), Usage::default())
}

/// The details of the last heartbeat before a timeout.
pub fn last_heartbeat(failure: &Failure) -> Option<Start> {
    match &failure.failure_info {
        Some(FailureInfo::TimeoutFailureInfo(timeout)) => {
            formats::from_payloads(timeout.last_heartbeat_details.as_ref()).ok()
        }
        _ => last_heartbeat(failure.cause.as_ref()?),
    }
}
