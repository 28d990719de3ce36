//! What the scheduler has really claimed, whatever extensions make of the results of its points.

use std::cell::Cell;

use crate::store::Store;
use crate::types::{Error, Task};

tokio::task_local! {
    /// Carries a claim between the scheduler's loop and the body of a point, past the point's extensions.
    static CARRIED: Cell<Option<Claim>>;
}

/// An occurrence that is claimed in the store, and has not begun to run. Dropped, it is due again.
pub(super) struct Claim {
    store: Store,
    /// The task as it was before the claim.
    before: Task,
    /// The run to take back, or `None` once the claim is settled.
    run: Option<i64>,
}

impl Claim {
    /// In the body of `claim`: hands the claim to the loop. A host that calls `claim` itself sees to its own.
    pub(super) fn report(store: &Store, before: Task, claimed: &Task) {
        let _ = CARRIED.try_with(|slot| slot.set(Some(Self { store: store.clone(), before, run: claimed.active_run })));
    }

    /// In the body of `execute`: the run begins, so its occurrence must never be due again.
    pub(super) fn report_start() {
        if let Ok(Some(claim)) = CARRIED.try_with(Cell::take) {
            claim.use_up();
        }
    }

    /// Runs a point with `claim` in reach of its body, and returns the claim that is there afterwards.
    pub(super) async fn carry<T>(claim: Option<Self>, point: impl Future<Output = T>) -> (T, Option<Self>) {
        CARRIED.scope(Cell::new(claim), async { (point.await, CARRIED.with(Cell::take)) }).await
    }

    /// Whether `task` is the one that was claimed, with the run that was begun.
    pub(super) fn is_of(&self, task: &Task) -> bool {
        task.id == self.before.id && task.active_run == self.run
    }

    /// Counts the occurrence as having run.
    pub(super) fn use_up(mut self) {
        self.run = None;
    }

    /// Makes the occurrence due again, but keeps its run in the history, to record why it did not start.
    pub(super) fn postpone(mut self) -> Result<(), Error> {
        self.run.take().map_or(Ok(()), |run| self.store.give_back(&self.before, run, true))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(run) = self.run {
            // If the store fails, the run is recorded as dead once this process has ended.
            let _ = self.store.give_back(&self.before, run, false);
        }
    }
}
