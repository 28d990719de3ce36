use hookpoint::extensible;

use crate::{Agent, Error, Message, Turn};

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Everything said so far, oldest first.
    pub fn history(&self) -> &[Message] {
        &self.history
    }

    /// Adds the model's turn to the history, before any of its calls runs.
    ///
    /// Extend its end to log or show a turn.
    #[extensible]
    pub async fn hist_add_ai_response(&mut self, turn: &Turn) -> Result<(), Error> {
        self.record(Message::Assistant(turn.clone()));
        Ok(())
    }

    /// The only way into the history.
    pub(super) fn record(&mut self, message: Message) {
        self.history.push(message);
    }
}
