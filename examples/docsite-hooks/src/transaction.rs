use docsite::Error;
use hookpoint::{AsyncNext, extension};
use tokio::sync::Mutex;

use crate::memory::{Files, Memory};

/// Makes each `publish` happen whole or not at all, one at a time.
pub struct Transactions(Mutex<Memory>);

/// Restores the saved files when it is dropped, unless the commit has cleared them.
struct Rollback<'a>(&'a Memory, Option<Files>);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        if let Some(before) = self.1.take() {
            *self.0.files() = before;
        }
    }
}

#[extension]
impl Transactions {
    pub fn on(memory: Memory) -> Self {
        Self(Mutex::new(memory))
    }

    /// An error, a panic or a cancellation leaves this function before the commit, and so rolls back.
    #[extension(around = docsite::Service::publish)]
    async fn transaction<T>(&self, next: AsyncNext<'_, Result<T, Error>>) -> Result<T, Error> {
        let memory = self.0.lock().await;
        let mut rollback = Rollback(&memory, Some(memory.files().clone()));
        let value = next.await?;
        rollback.1 = None;
        Ok(value)
    }
}
