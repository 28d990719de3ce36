//! Adds what the user said while the agent was working to the history, and lets the loop continue.

use hookpoint_agent::{Agent, Error, Message};

#[hookpoint::extension]
fn interjection(this: &mut Agent, result: &mut Result<(), Error>) {
    if let Err(Error::Interjection(text)) = result {
        *result = this.session_mut().append(Message::user(std::mem::take(text)));
    }
}
