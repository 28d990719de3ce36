//! The scheduler's loop. Whatever extensions do at its points, a due task runs once or stays due.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use jiff::Timestamp;

use super::Scheduler;
use super::claim::Claim;
use super::engine::failure;
use crate::config::settings;
use crate::types::{Error, RunOutcome, Task};

/// The longest sleep. Only by waking does the scheduler notice other processes' changes, their deaths, and a change of
/// the clock.
const LOOK_AGAIN: Duration = Duration::from_secs(1);
/// The longest wait before retrying an occurrence that an extension kept from starting.
const TRY_AGAIN: Duration = Duration::from_secs(600);

/// What one call of `serve` or `serve_once` has to remember.
#[derive(Default)]
struct Progress {
    /// If set, the scheduler runs only the tasks that were due by this time, and then returns.
    cutoff: Option<Timestamp>,
    /// The earliest time at which each task may be claimed again, by the task's id.
    not_before: BTreeMap<String, Timestamp>,
    first_error: Option<Error>,
}

/// How a claimed task's run went.
pub(super) struct Ended {
    task_id: String,
    /// When to retry. It is set only if the run never started, so that its occurrence is still due.
    try_again: Option<Timestamp>,
    pub(super) outcome: Result<RunOutcome, Error>,
}

impl Progress {
    /// Records an error, and makes the scheduler wind down. No run is stopped, since its occurrence would be lost.
    fn fail(&mut self, error: Error, now: Timestamp) {
        self.first_error.get_or_insert(error);
        self.cutoff.get_or_insert(now);
    }

    fn note(&mut self, ended: Ended, now: Timestamp) {
        self.not_before.remove(&ended.task_id);
        self.not_before.extend(ended.try_again.map(|time| (ended.task_id, time)));
        if let Err(error) = ended.outcome {
            self.fail(error, now);
        }
    }
}

impl Scheduler {
    pub(super) async fn see_through(&self, task: Task, claim: Option<Claim>) -> Ended {
        let (executed, unstarted) = Claim::carry(claim, self.execute(&task)).await;
        let (mut try_again, mut postponed) = (None, Ok(()));
        match unstarted {
            Some(claim) if executed.is_err() => {
                let later = (self.clock)().checked_add(TRY_AGAIN).unwrap_or(Timestamp::MAX);
                try_again = Some(task.next_run.map_or(later, |next| next.min(later)));
                postponed = claim.postpone();
            }
            // An extension gave an outcome in the runner's place.
            Some(claim) => claim.use_up(),
            None => {}
        }
        let outcome = executed.unwrap_or_else(|error| failure(&error));
        let finished = self.finish_for_sure(&task, &outcome).await;
        Ended { task_id: task.id, try_again, outcome: postponed.and(finished).map(|()| outcome) }
    }

    pub(super) async fn work(&self, cutoff: Option<Timestamp>, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let (mut progress, mut running) = (Progress { cutoff, ..Progress::default() }, FuturesUnordered::new());
        let serving = async {
            loop {
                let free = settings().max_parallel_tasks.get().saturating_sub(running.len() as u32);
                let (now, mut claimed) = (progress.cutoff.unwrap_or_else(&self.clock), Vec::new());
                let looked = self.claim_due(now, free, &mut claimed, &mut progress).await;
                running.extend(claimed.into_iter().map(|(task, claim)| self.see_through(task, Some(claim))));
                let next_due = looked.and_then(|()| self.store.next_due(now)).unwrap_or_else(|error| {
                    progress.fail(error, now);
                    None
                });
                if progress.cutoff.is_some() && running.is_empty() {
                    return;
                }
                // A task that is already due is waiting for a free slot or is held back, so it does not shorten the
                // sleep.
                let wait = next_due.filter(|_| progress.cutoff.is_none()).map_or(LOOK_AGAIN, |due| {
                    Duration::try_from(due.duration_since((self.clock)())).unwrap_or_default().min(LOOK_AGAIN)
                });
                tokio::select! {
                    biased;
                    Some(ended) = running.next() => progress.note(ended, (self.clock)()),
                    () = tokio::time::sleep(wait) => {}
                }
            }
        };
        tokio::select! {
            biased;
            () = stop => {}
            () = serving => {}
        }
        if !running.is_empty() {
            self.runner.stop();
        }
        while let Some(ended) = running.next().await {
            progress.note(ended, (self.clock)());
        }
        progress.first_error.map_or(Ok(()), Err)
    }

    /// Claims up to `free` tasks, and adds them to `claimed`. The caller must run those even if this returns an error.
    async fn claim_due(
        &self,
        now: Timestamp,
        free: u32,
        claimed: &mut Vec<(Task, Claim)>,
        progress: &mut Progress,
    ) -> Result<(), Error> {
        self.recover().await?;
        let (mut limit, mut tried) = (free, BTreeSet::new());
        while claimed.len() < free as usize {
            let (all_due, claimed_before) = (self.store.count_due(now)?, claimed.len());
            for task in self.due_tasks(now, limit).await? {
                let is_ready = task.next_run.is_some_and(|due| due <= now)
                    && progress.not_before.get(&task.id).is_none_or(|time| *time <= now);
                if claimed.len() < free as usize && is_ready && tried.insert(task.id.clone()) {
                    claimed.extend(self.try_claim(task, now, progress).await);
                }
            }
            // The first due tasks may be held back, or claimed by other schedulers, and must not hide the rest.
            if all_due > limit {
                limit = all_due;
            } else if claimed.len() == claimed_before {
                break;
            }
        }
        Ok(())
    }

    /// Returns the task only if the claim is in the store and the extensions of `claim` agree with it.
    async fn try_claim(&self, task: Task, now: Timestamp, progress: &mut Progress) -> Option<(Task, Claim)> {
        let taken = match Claim::carry(None, self.claim(&task)).await {
            (Ok(Some(claimed)), Some(claim)) if claim.is_of(&claimed) => Some((claimed, claim)),
            (Ok(_), _) => return None,
            (Err(error), _) => {
                progress.fail(error, now);
                None
            }
        };
        // Don't claim the task again until its run has ended, or at all if its claim failed.
        progress.not_before.insert(task.id, Timestamp::MAX);
        taken
    }
}
