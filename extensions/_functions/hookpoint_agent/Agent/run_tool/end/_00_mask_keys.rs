//! Masks API keys in a tool's output, before the model, the store or any later extension sees them.

use hookpoint_agent::{Agent, Error};

#[hookpoint::extension]
fn mask_keys(this: &Agent, result: &mut Result<String, Error>) {
    let secrets = this.tool_context().secrets();
    match result {
        Ok(output) => secrets.mask(output),
        Err(error) => {
            let mut text = error.to_string();
            if secrets.appear_in(&text) {
                secrets.mask(&mut text);
                *error = Error::Tool(text);
            }
        }
    }
}
