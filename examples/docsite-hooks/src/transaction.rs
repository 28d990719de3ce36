use docsite::Error;
use hookpoint::{AsyncNext, extension};
use tokio::sync::Mutex;

use crate::memory::{Files, Memory};

/// Makes each `publish` happen whole or not at all, one at a time.
pub struct Transactions(Mutex<Memory>);

/// Puts the files back when it is dropped, unless they have been taken out of it.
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

    /// An error, a panic and a cancellation all leave before the commit.
    #[extension(around = docsite::Service::publish)]
    async fn transaction<T>(&self, next: AsyncNext<'_, Result<T, Error>>) -> Result<T, Error> {
        let memory = self.0.lock().await;
        let mut rollback = Rollback(&memory, Some(memory.files().clone()));
        let value = next.await?;
        rollback.1 = None;
        Ok(value)
    }
}
