use hookpoint::extensible;
use serde::{Deserialize, Serialize};

use crate::{Agent, Error, Message, StopReason, ToolResult, Turn};

/// What one iteration of the loop came to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// The history holds something new for the model to read.
    Continue,
    /// The model answered.
    Answer(String),
}

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Works on a message until the model answers.
    ///
    /// Extend it for whatever happens once a run.
    #[extensible]
    pub async fn monologue(&mut self, message: String) -> Result<String, Error> {
        self.record(Message::User { text: message });
        let mut iteration = 0;
        loop {
            iteration += 1;
            if let Step::Answer(answer) = self.iterate(iteration).await? {
                return Ok(answer);
            }
        }
    }

    /// Runs the loop once: asks the model, then runs its calls in order.
    ///
    /// `iteration` counts from 1 in each monologue. Extend its start to limit the loop, and its
    /// end to overrule an answer.
    #[extensible]
    pub async fn iterate(&mut self, _iteration: u64) -> Result<Step, Error> {
        let prompt = self.prepare_prompt().await?;
        let turn = self.call_model(&prompt).await?;
        if let Some(defect) = defect(&turn) {
            return Err(Error::UnusableTurn(defect.to_owned()));
        }
        self.hist_add_ai_response(&turn).await?;
        if turn.calls.is_empty() {
            return Ok(Step::Answer(turn.text));
        }
        for call in &turn.calls {
            let outcome = self.run_tool(&call.name, call.arguments.clone()).await;
            self.record(Message::Tool(ToolResult::new(call, outcome)));
        }
        Ok(Step::Continue)
    }
}

/// Says why nothing in `turn` may run or count as the answer.
fn defect(turn: &Turn) -> Option<&'static str> {
    match turn.stop {
        StopReason::TokenLimit => Some("the token limit cut it off"),
        StopReason::Filtered => Some("the provider's content filter cut it off"),
        _ if !turn.malformed_calls.is_empty() => Some("a tool call in it is malformed"),
        _ if turn.calls.is_empty() && turn.text.trim().is_empty() => Some("it has no text and no tool call"),
        _ => None,
    }
}
