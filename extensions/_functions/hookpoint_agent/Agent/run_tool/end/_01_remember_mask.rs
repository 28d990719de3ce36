//! Records whether a mask in a tool's output stands for a key, so that `keep_keys` knows in a resumed session.

use hookpoint_agent::{Agent, Error, Secrets};

use crate::masks;

#[hookpoint::extension]
fn remember_mask(this: &mut Agent, result: &Result<String, Error>) {
    let has_mask = match result {
        Ok(output) => output.contains(Secrets::MASK),
        Err(error) => error.to_string().contains(Secrets::MASK),
    };
    if has_mask {
        // The call has already had its effect, so keep its result.
        // A failing store is reported when the result is saved.
        let _ = masks::remember(this);
    }
}
