use std::panic::resume_unwind;

use tokio::task::JoinHandle;

use crate::Error;

/// The agent's work on one message. Dropping the handle cancels it.
#[derive(Debug)]
#[must_use = "dropping the handle cancels the task"]
pub struct TaskHandle {
    task: JoinHandle<Result<String, Error>>,
}

impl TaskHandle {
    pub(crate) fn spawn(work: impl Future<Output = Result<String, Error>> + Send + 'static) -> Self {
        Self { task: tokio::spawn(work) }
    }

    /// Stops the task when it next waits. [`join`](Self::join) then gives [`Error::Cancelled`].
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
