//! The activity: one run of a task, as a process of the `hookpoint` binary.

use std::ffi::OsString;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hookpoint_agent::{Error, ModelCatalog, RunOutcome, Secrets, Task, TaskRunner};
use hookpoint_cli::task::{self, ProcessRunner};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use super::gate::Gate;
use super::heartbeat::Heartbeat;
use crate::firing::{self, Firing};
use crate::formats::{self, Assignment, Report, Start, StoredTask, timestamp};
use crate::history::failed;
use crate::server::Server;

/// How long a run's processes take, at most, to end once they are told to.
pub const TIME_TO_END: Duration = ProcessRunner::GRACE.saturating_add(Duration::from_secs(2));
/// If a run has waited longer than this for a worker, the worker first checks that the task is still wanted.
const SHORT_WAIT: SignedDuration = SignedDuration::from_secs(2);
/// The limit for an answer, in bytes of JSON. Temporal logs a warning for a payload of 256 KB, and refuses one of 2 MB.
const LONGEST_ANSWER: usize = 200_000;

pub struct Activities {
    pub server: Server,
    pub gate: Gate,
    pub binary: PathBuf,
    pub withheld_variables: Vec<OsString>,
    pub secrets: Secrets,
}

#[activities]
impl Activities {
    #[activity(name = "RunHookpointTask")]
    pub async fn run_task(
        self: Arc<Self>,
        context: ActivityContext,
        assignment: Value,
    ) -> Result<Value, ActivityError> {
        let started = timestamp(context.info().started_time).unwrap_or_else(Timestamp::now);
        let mut start = Start { session: None, due: None, started };
        let mut outcome = match self.admit(&context, &assignment, &mut start).await {
            Ok(Some(task)) => self.supervise(&context, &task, &start).await,
            Ok(None) => return Ok(formats::to_json(&Report::Skipped)),
            Err(error) => failed(error),
        };
        outcome.session.clone_from(&start.session);
        self.mask(&mut outcome);
        cut_to_fit(&mut outcome.text);
        task::log_run(assignment["task"]["name"].as_str().unwrap_or("?"), &outcome);
        Ok(formats::to_json(&Report::Ran { start, outcome }))
    }
}

impl Activities {
    /// Returns the task to run, or `None` if there is nothing to do.
    /// Fills in the fields of `start` as they become known.
    async fn admit(
        &self,
        context: &ActivityContext,
        assignment: &Value,
        start: &mut Start,
    ) -> Result<Option<Task>, Error> {
        let unreadable = |error| Error::Store(format!("this worker cannot read the task: {error}"));
        let Assignment { task, fired, previous_start } = formats::from_json(assignment).map_err(unreadable)?;
        let StoredTask { id, spec } = formats::from_json(&task).map_err(unreadable)?;
        match fired.map(|fired| firing::judge(&spec.schedule, fired, previous_start, start.started)).transpose()? {
            Some(Firing::Spare) => return Ok(None),
            Some(Firing::Due(due)) => start.due = Some(due),
            Some(Firing::Requested) | None => {}
        }
        if fired.is_some_and(|fired| start.started.duration_since(fired) > SHORT_WAIT) {
            // Temporal leaves a workflow open when its schedule is paused or deleted.
            let scheduled = self.server.scheduled(&spec.name).await?.transpose()?;
            if scheduled.is_none_or(|now| now.task.id != id || (now.is_paused && start.due.is_some())) {
                return Ok(None);
            }
        }
        // We ask for one attempt, but Temporal's operators can change an activity's options and have it retried.
        if context.info().attempt > 1 {
            return Err(Error::Refused("this run has been begun once, and is not repeated".to_owned()));
        }
        let mut spec = self.gate.admit(spec)?;
        (spec.session, spec.fresh) = (ProcessRunner::fresh_session(&spec.session), false);
        start.session = Some(spec.session.clone());
        Ok(Some(Task::new(id, spec)))
    }

    async fn supervise(&self, context: &ActivityContext, task: &Task, start: &Start) -> RunOutcome {
        let Some(timeout) = context.info().heartbeat_timeout.filter(|timeout| !timeout.is_zero()) else {
            return failed("the activity has no heartbeat timeout, so a dead worker would go unnoticed");
        };
        let mut heartbeat = Heartbeat::new(&self.server, context, start, timeout);
        if let Err(reason) = heartbeat.beat().await {
            return failed(reason);
        }
        let runner = ProcessRunner::new(&self.gate.user_dir, &self.gate.assignments);
        let runner = runner.with_program(&self.binary, &self.withheld_variables);
        let mut run = pin!(runner.run(task));
        let ended = tokio::select! {
            outcome = &mut run => Ok(outcome),
            reason = heartbeat.keep_up() => Err(reason),
            () = context.cancelled() => Err(Error::Cancelled.to_string()),
        };
        let reason = match ended {
            Ok(outcome) => {
                // The SDK tries only briefly to report a result.
                // If the server is restarting, this heartbeat waits for it.
                let _ = heartbeat.beat().await;
                return outcome;
            }
            Err(reason) => reason,
        };
        runner.stop();
        let mut outcome = run.await;
        if !outcome.succeeded {
            outcome.text = reason;
        }
        outcome
    }

    /// Masks keys in the outcome.
    /// The run masks the keys that it knows, but its binary may not be ours, and it never knows Temporal's key.
    fn mask(&self, outcome: &mut RunOutcome) {
        for secrets in [&self.secrets, &ModelCatalog::load(&self.gate.user_dir).secrets()] {
            outcome.refused.iter_mut().chain([&mut outcome.text]).for_each(|text| secrets.mask(text));
        }
    }
}

fn cut_to_fit(text: &mut String) {
    let mut bytes_of_json = 0;
    let first_too_many = text.char_indices().find(|(_, character)| {
        let is_escaped = character.is_ascii_control() || "\"\\".contains(*character);
        bytes_of_json += if is_escaped { json!(character).to_string().len() - 2 } else { character.len_utf8() };
        bytes_of_json > LONGEST_ANSWER
    });
    if let Some((end, _)) = first_too_many {
        let note = format!("\n[cut: {} more bytes are in the session on the worker]", text.len() - end);
        text.replace_range(end.., &note);
    }
}
