//! Deciding what is due. Running one task is a [`TaskRunner`]'s job.

use std::fmt;
use std::pin::pin;
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use hookpoint::extensible;
use jiff::Timestamp;

use crate::store::Owner;
use crate::{Error, RunOutcome, Store, Task, Usage, settings};

/// The longest sleep. Waking is how it notices other processes' changes, their deaths, and a clock that was set.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// Runs one task that has been claimed. Implement it with `#[async_trait]`.
#[async_trait]
pub trait TaskRunner: Send + Sync {
    /// Does the run.
    async fn run(&self, task: &Task) -> RunOutcome;

    /// Makes every run, also one that has yet to begin, end soon.
    fn stop(&self);
}

/// Claims tasks, has them run, and records how they went. Any number may share a store.
///
/// If it is dropped or its process dies during a run, the next one to look records an error.
pub struct Scheduler {
    store: Store,
    runner: Box<dyn TaskRunner>,
    clock: Box<dyn Fn() -> Timestamp + Send + Sync>,
    owner: Owner,
}

#[extensible(module = "hookpoint_agent")]
impl Scheduler {
    /// A scheduler on the system's clock.
    pub fn new(store: Store, runner: impl TaskRunner + 'static) -> Result<Self, Error> {
        Ok(Self { owner: store.new_owner()?, store, runner: Box::new(runner), clock: Box::new(Timestamp::now) })
    }

    /// Has it take the time from `clock`.
    #[doc(hidden)]
    pub fn with_clock(mut self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// Runs tasks as they fall due, until `stop`. It then stops its runs and records them.
    pub async fn serve(&self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        self.work(None, stop).await
    }

    /// Runs the tasks that are due now, and waits for them, or until `stop`.
    pub async fn serve_once(&self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        self.work(Some((self.clock)()), stop).await
    }

    /// Runs a task now, or until `stop`, and leaves its schedule as it is.
    pub async fn run_now(&self, name: &str, stop: impl Future<Output = ()>) -> Result<RunOutcome, Error> {
        self.recover().await?;
        let claimed = loop {
            let task =
                self.store.task_named(name)?.ok_or_else(|| Error::Config(format!("there is no task `{name}`")))?;
            if !task.can_start() {
                return Err(Error::Config(format!("the task `{name}` is {}", task.state)));
            }
            if let Some(claimed) = self.store.begin_run(task, None, &self.owner, (self.clock)())? {
                break claimed;
            }
        };
        let mut run = pin!(self.see_through(claimed));
        tokio::select! {
            biased;
            () = stop => self.runner.stop(),
            outcome = &mut run => return outcome,
        }
        run.await
    }

    /// Records an error for each run whose process has died, and returns how many there were.
    #[extensible]
    pub async fn recover(&self) -> Result<usize, Error> {
        self.store.fail_dead_runs((self.clock)())
    }

    /// Picks up to `limit` tasks that are due at `now`.
    ///
    /// Extend its end to hold some back.
    #[extensible]
    pub async fn due_tasks(&self, now: Timestamp, limit: u32) -> Result<Vec<Task>, Error> {
        self.store.due_tasks(now, limit)
    }

    /// Takes a task's due occurrence, and with it every missed one, unless someone else was first.
    #[extensible]
    pub async fn claim(&self, task: &Task) -> Result<Option<Task>, Error> {
        let (now, mut task) = ((self.clock)(), task.clone());
        let Some(due) = task.next_run.filter(|due| *due <= now) else { return Ok(None) };
        // A schedule that can no longer be read, as when its zone has gone, must not stop other tasks.
        let next = task.spec.schedule.next_after(now);
        task.next_run = next.clone().unwrap_or_default();
        match (self.store.begin_run(task, Some(due), &self.owner, now)?, next) {
            (Some(claimed), Err(error)) => self.finish(&claimed, &failure(&error)).await.map(|()| None),
            (claimed, _) => Ok(claimed),
        }
    }

    /// Has a claimed task run. An error becomes the run's outcome.
    #[extensible]
    pub async fn execute(&self, task: &Task) -> Result<RunOutcome, Error> {
        Ok(self.runner.run(task).await)
    }

    /// Records a claimed task's outcome. A task that was disabled or removed meanwhile stays so.
    ///
    /// Extend its end to tell someone.
    #[extensible]
    pub async fn finish(&self, task: &Task, outcome: &RunOutcome) -> Result<(), Error> {
        task.active_run.map(|run| self.store.finish_run(&task.id, run, outcome, (self.clock)())).transpose().map(drop)
    }

    async fn see_through(&self, task: Task) -> Result<RunOutcome, Error> {
        let outcome = self.execute(&task).await.unwrap_or_else(|error| failure(&error));
        self.finish(&task, &outcome).await.map(|()| outcome)
    }

    /// With `once`, it runs only what was due by then.
    async fn work(&self, once: Option<Timestamp>, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let (mut stop, mut running) = (pin!(stop), FuturesUnordered::new());
        let outcome = async {
            loop {
                let free = settings().max_parallel_tasks.get().saturating_sub(running.len() as u32);
                let claimed = self.claim_due(once.unwrap_or_else(&self.clock), free).await?;
                running.extend(claimed.into_iter().map(|task| self.see_through(task)));
                if once.is_some() && running.is_empty() {
                    return Ok(());
                }
                // One that is overdue waits for a free place or is held back, so it is no reason to wake.
                let until_due =
                    self.store.next_due()?.and_then(|due| Duration::try_from(due.duration_since((self.clock)())).ok());
                tokio::select! {
                    biased;
                    () = &mut stop => return Ok(()),
                    Some(finished) = running.next() => drop(finished?),
                    () = tokio::time::sleep(until_due.map_or(LOOK_AGAIN, |wait| wait.min(LOOK_AGAIN))) => {}
                }
            }
        };
        let mut outcome = outcome.await;
        if !running.is_empty() {
            self.runner.stop();
        }
        while let Some(finished) = running.next().await {
            outcome = outcome.and(finished.map(drop));
        }
        outcome
    }

    async fn claim_due(&self, now: Timestamp, free: u32) -> Result<Vec<Task>, Error> {
        self.recover().await?;
        let (mut claimed, mut tried) = (Vec::new(), Vec::new());
        // Other schedulers may win some, and then there is room for the next in line.
        while let room @ 1.. = free - claimed.len() as u32 {
            let due = self.due_tasks(now, room).await?;
            if due.is_empty() || due == tried {
                break;
            }
            for task in due.iter().take(room as usize) {
                claimed.extend(self.claim(task).await?);
            }
            tried = due;
        }
        Ok(claimed)
    }
}

fn failure(error: &Error) -> RunOutcome {
    RunOutcome::new(Err(error.to_string()), Usage::default())
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("store", &self.store).finish_non_exhaustive()
    }
}
