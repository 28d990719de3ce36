//! Models that take turns, to spread requests over several keys or servers.

use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;

use super::remote::RemoteModel;
use super::{Model, Prompt, StreamSink};
use crate::types::{ModelError, Turn};

pub(super) struct RoundRobin {
    models: Vec<RemoteModel>,
    rotate_every: u64,
    requests: AtomicU64,
}

impl RoundRobin {
    /// `models` must not be empty, and `rotate_every` must be above 0.
    pub fn new(models: Vec<RemoteModel>, rotate_every: u64) -> Self {
        Self { models, rotate_every, requests: AtomicU64::new(0) }
    }
}

#[async_trait]
impl Model for RoundRobin {
    async fn respond(&self, prompt: &Prompt, sink: &mut dyn StreamSink) -> Result<Turn, ModelError> {
        let rotations = self.requests.fetch_add(1, Ordering::Relaxed) / self.rotate_every;
        self.models[(rotations % self.models.len() as u64) as usize].respond(prompt, sink).await
    }

    fn context_length(&self) -> u64 {
        self.models.iter().map(Model::context_length).min().expect("there is a model")
    }
}
