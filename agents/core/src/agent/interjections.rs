use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

use super::OwnWords;
use crate::types::Error;

/// Messages that the user has sent while the agent works, and that the agent has not read yet.
#[derive(Debug, Default)]
pub(crate) struct Interjections {
    said: Mutex<Vec<String>>,
    arrived: Notify,
    /// Messages that interrupt nothing, and wait for the model's next request.
    steering: Mutex<VecDeque<(String, OwnWords)>>,
}

impl Interjections {
    pub(crate) fn push(&self, text: String) {
        self.said().push(text);
        self.arrived.notify_one();
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let said = std::mem::take(&mut *self.said());
        if said.is_empty() { Ok(()) } else { Err(Error::Interjection(said.join("\n\n"))) }
    }

    pub(super) async fn next(&self) -> Error {
        loop {
            if let Err(interjection) = self.check() {
                return interjection;
            }
            self.arrived.notified().await;
        }
    }

    pub(super) fn steering(&self) -> MutexGuard<'_, VecDeque<(String, OwnWords)>> {
        self.steering.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn said(&self) -> MutexGuard<'_, Vec<String>> {
        self.said.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
