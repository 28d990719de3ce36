use std::sync::Arc;

use async_trait::async_trait;
use hookpoint::extensible;

use super::Agent;
use crate::config::Secrets;
use crate::model::{Prompt, StreamEvent, StreamSink};
use crate::types::{Error, Event, Turn};

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Sends a prompt to the model and returns its whole turn, streaming it on the way.
    ///
    /// Extend its start to answer from a cache, and its end to retry or to count tokens. If the provider reports no
    /// usage, the turn has an [estimate](crate::Usage::estimated).
    #[extensible]
    pub async fn call_model(&mut self, prompt: &Prompt) -> Result<Turn, Error> {
        let (model, interjections) = (self.model()?, Arc::clone(&self.interjections));
        let mut sink = ToOnStream { agent: self, held_text: String::new(), held_reasoning: String::new() };
        let outcome = tokio::select! {
            biased;
            interjection = interjections.next() => Err(interjection),
            turn = model.respond(prompt, &mut sink) => turn.map_err(Error::from),
        };
        sink.finish().await;
        let mut turn = outcome?;
        let usage = prompt.usage_of(&turn);
        // A provider's own count of the prompt stays unmarked, since compaction relies on it.
        turn.usage = turn.usage.filter(|reported| reported.input_tokens > 0).or(Some(usage));
        self.count(usage);
        self.log(&mut Event::Usage(usage));
        Ok(turn)
    }

    /// Announces a piece of a turn as it arrives. The turn may yet fail.
    ///
    /// Extend it to show progress. API keys are masked, even if they arrived in several pieces.
    #[extensible]
    pub async fn on_stream(&mut self, _event: &StreamEvent) {}
}

/// A turn that ends in this many bytes of a key has probably been cut off inside it.
const TELLING_PART_OF_A_KEY: usize = 12;

/// Passes a stream on, but holds back text that may be the start of a key until more of it arrives.
struct ToOnStream<'a> {
    agent: &'a mut Agent,
    held_text: String,
    held_reasoning: String,
}

impl ToOnStream<'_> {
    async fn announce(&mut self, kind: fn(String) -> StreamEvent, delta: String) {
        if !delta.is_empty() {
            self.agent.on_stream(&kind(delta)).await;
        }
    }

    async fn finish(mut self) {
        let secrets = self.agent.tool_context.secrets().clone();
        let last_piece = |held: &mut String| {
            secrets.mask(held);
            if held.len() < TELLING_PART_OF_A_KEY { std::mem::take(held) } else { Secrets::MASK.to_owned() }
        };
        let reasoning = last_piece(&mut self.held_reasoning);
        let text = last_piece(&mut self.held_text);
        self.announce(StreamEvent::Reasoning, reasoning).await;
        self.announce(StreamEvent::Text, text).await;
    }
}

#[async_trait]
impl StreamSink for ToOnStream<'_> {
    async fn send(&mut self, event: StreamEvent) {
        let (kind, held, delta): (fn(String) -> StreamEvent, _, _) = match event {
            StreamEvent::Text(delta) => (StreamEvent::Text, &mut self.held_text, delta),
            StreamEvent::Reasoning(delta) => (StreamEvent::Reasoning, &mut self.held_reasoning, delta),
        };
        held.push_str(&delta);
        let settled = self.agent.tool_context.secrets().take_settled(held);
        self.announce(kind, settled).await;
    }
}
