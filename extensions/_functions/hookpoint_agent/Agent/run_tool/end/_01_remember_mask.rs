//! Notes whether a mask in a tool's output stands for a key, for `keep_keys` to know in a resumed session.

use hookpoint_agent::{Agent, Error, Secrets};

use crate::masks;

#[hookpoint::extension]
fn remember_mask(this: &mut Agent, result: &Result<String, Error>) {
    let has_mask = match result {
        Ok(output) => output.contains(Secrets::MASK),
        Err(error) => error.to_string().contains(Secrets::MASK),
    };
    if has_mask {
        // The call has had its effect, so its result stands. A failing store is reported when that is saved.
        let _ = masks::remember(this);
    }
}
