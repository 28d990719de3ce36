//! Spares the user a question about a call that `read_before_replacing` would refuse afterwards.
//! If there is nobody to ask, the model is better told that the call needs approval.

use hookpoint_agent::{Agent, Error};
use serde_json::Value;

#[hookpoint::extension(guard)]
fn read_before_asking(this: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    if this.link().context().interactive { crate::seen_files::check(this, tool_name, tool_args) } else { Ok(()) }
}
