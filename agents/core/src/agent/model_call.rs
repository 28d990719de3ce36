use std::sync::Arc;

use async_trait::async_trait;
use hookpoint::extensible;

use super::Agent;
use crate::model::{Prompt, StreamEvent, StreamSink};
use crate::types::{Error, Event, Turn};

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Sends a prompt to the model and returns its whole turn, streaming it on the way.
    ///
    /// Extend its start to answer from a cache, and its end to retry or to count tokens.
    #[extensible]
    pub async fn call_model(&mut self, prompt: &Prompt) -> Result<Turn, Error> {
        let (model, interjections) = (self.model()?, Arc::clone(&self.interjections));
        let mut sink = ToOnStream(self);
        let turn = tokio::select! {
            biased;
            interjection = interjections.next() => return Err(interjection),
            turn = model.respond(prompt, &mut sink) => turn?,
        };
        if let Some(usage) = turn.usage {
            self.count(usage);
            self.log(&mut Event::Usage(usage));
        }
        Ok(turn)
    }

    /// Announces a piece of a turn as it arrives. The turn may yet fail.
    ///
    /// Extend it to show progress.
    #[extensible]
    pub async fn on_stream(&mut self, _event: &StreamEvent) {}
}

struct ToOnStream<'a>(&'a mut Agent);

#[async_trait]
impl StreamSink for ToOnStream<'_> {
    async fn send(&mut self, event: StreamEvent) {
        self.0.on_stream(&event).await;
    }
}
