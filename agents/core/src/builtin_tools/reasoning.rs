use schemars::JsonSchema;
use serde::Deserialize;

use crate::tool::{Tool, ToolContext};
use crate::types::Error;

/// Tells the user what you are thinking and what you will do next.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ShareReasoning {
    /// Your reasoning, in a few sentences.
    reasoning: String,
}

impl Tool for ShareReasoning {
    const NAME: &str = "agent_share_your_reasoning";

    // There is nothing to send: the call's arguments are already in the log and the session.
    async fn run(self, _: &ToolContext) -> Result<String, Error> {
        if self.reasoning.trim().is_empty() {
            return Err(Error::Tool("`reasoning` is empty".to_owned()));
        }
        Ok("Shared.".to_owned())
    }
}
