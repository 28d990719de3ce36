//! Keeps searches and listings away from the files that the model may not read, or not without a question.

use hookpoint::Call;
use hookpoint_agent::{Access, Agent, Error, PathFilter};
use serde_json::Value;

use crate::permissions::Policy;

#[hookpoint::extension(guard)]
fn filter_paths(this: &Agent, tool_name: &str, tool_args: &Value, call: &mut Call) -> Result<(), Error> {
    let policy = Policy::load(this.tool_context(), this.plugins());
    let start = match &this.accesses(tool_name, tool_args)?[..] {
        [Access::Read(start)] => Some(start.clone()),
        _ => None,
    };
    call.provide(PathFilter::new(move |path| policy.visibility(path, start.as_deref())));
    Ok(())
}
