//! Logs an error that nothing recovered from. The run then stops.

use hookpoint_agent::{Agent, Error, ItemKind};

#[hookpoint::extension]
fn log_and_stop(this: &Agent, result: &Result<(), Error>) {
    if let Err(error) = result {
        this.log_item(ItemKind::Error, error.to_string());
    }
}
