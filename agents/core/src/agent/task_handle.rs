use std::fmt;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::task::JoinHandle;

use crate::types::Error;

type Outcome = Result<String, Error>;
type Callback = Box<dyn FnOnce(&Outcome) + Send>;

/// A handle on the task in which the agent works on one message. Dropping the handle cancels the task.
#[must_use = "dropping the handle cancels the task"]
pub struct TaskHandle {
    task: JoinHandle<Outcome>,
    progress: Arc<Mutex<Progress>>,
}

enum Progress {
    Running(Vec<Callback>),
    Finished(Outcome),
}

/// Calls the callbacks when it is dropped, so that they also run if the task is cancelled or panics.
struct Finisher {
    progress: Arc<Mutex<Progress>>,
    outcome: Outcome,
}

impl TaskHandle {
    pub(crate) fn spawn(work: impl Future<Output = Outcome> + Send + 'static) -> Self {
        let progress = Arc::new(Mutex::new(Progress::Running(Vec::new())));
        let finisher = Finisher { progress: Arc::clone(&progress), outcome: Err(Error::Cancelled) };
        let task = tokio::spawn(async move {
            let mut finisher = finisher;
            finisher.outcome = work.await;
            finisher.outcome.clone()
        });
        Self { task, progress }
    }

    /// Calls `callback` once, when the task ends. If the task has already ended, the call is immediate.
    ///
    /// A task that was cancelled or panicked ends in [`Error::Cancelled`].
    pub fn on_finish(&self, callback: impl FnOnce(&Result<String, Error>) + Send + 'static) {
        let outcome = match &mut *self.progress.lock().unwrap_or_else(PoisonError::into_inner) {
            Progress::Running(callbacks) => return callbacks.push(Box::new(callback)),
            Progress::Finished(outcome) => outcome.clone(),
        };
        callback(&outcome);
    }

    /// Stops the task at its next await point. [`join`](Self::join) then returns [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.task.abort();
    }

    /// Waits for the answer. A panic in the task continues in the caller.
    pub async fn join(mut self) -> Result<String, Error> {
        (&mut self.task).await.unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => resume_unwind(panic),
            Err(_) => Err(Error::Cancelled),
        })
    }
}

impl Drop for TaskHandle {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Drop for Finisher {
    fn drop(&mut self) {
        let finished = Progress::Finished(self.outcome.clone());
        let before = std::mem::replace(&mut *self.progress.lock().unwrap_or_else(PoisonError::into_inner), finished);
        if let Progress::Running(callbacks) = before {
            callbacks.into_iter().for_each(|callback| callback(&self.outcome));
        }
    }
}

impl fmt::Debug for TaskHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TaskHandle").field("finished", &self.task.is_finished()).finish_non_exhaustive()
    }
}
