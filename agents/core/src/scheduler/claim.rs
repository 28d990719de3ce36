//! Tracks what the scheduler has really claimed in the store, since extensions can change the results of its points.

use std::cell::Cell;

use crate::store::Store;
use crate::types::{Error, Task};

tokio::task_local! {
    /// Carries a claim between the scheduler's loop and the body of a point, past the point's extensions.
    static CARRIED: Cell<Option<Claim>>;
}

/// An occurrence that is claimed in the store, and has not begun to run. Dropping the claim makes it due again.
pub(super) struct Claim {
    store: Store,
    /// The task as it was before the claim.
    before: Task,
    /// The id of the run to undo, or `None` once the claim has been used up or postponed.
    run: Option<i64>,
}

impl Claim {
    /// Called by the body of `claim`, to hand the claim to the scheduler's loop. Outside that loop it does nothing: a
    /// host that calls `claim` directly is responsible for its own claim.
    pub(super) fn report(store: &Store, before: Task, claimed: &Task) {
        let _ = CARRIED.try_with(|slot| slot.set(Some(Self { store: store.clone(), before, run: claimed.active_run })));
    }

    /// Called by the body of `execute` as the run begins, so that its occurrence is never due again.
    pub(super) fn report_start() {
        if let Ok(Some(claim)) = CARRIED.try_with(Cell::take) {
            claim.use_up();
        }
    }

    /// Runs a point with `claim` available to its body. Returns the point's result, and the claim that is left
    /// afterwards.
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
