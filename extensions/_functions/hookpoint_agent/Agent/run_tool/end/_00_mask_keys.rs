//! Keeps API keys in a tool's output from the model, the store and every later extension.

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
