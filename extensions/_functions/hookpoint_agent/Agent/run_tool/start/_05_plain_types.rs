//! Converts an argument of the wrong JSON type if its meaning is unambiguous, such as `"2"` for a number.
//! This runs early, so that other extensions see what the tool will get.

use hookpoint_agent::Agent;
use serde_json::Value;

#[hookpoint::extension]
fn plain_types(this: &Agent, tool_name: &str, tool_args: &mut Value) {
    if let Ok(tool) = this.tools().get(tool_name) {
        crate::argument_types::write_out_json(tool_args, &tool.spec().parameters);
        crate::argument_types::fit(tool_args, &tool.spec().parameters);
    }
}
