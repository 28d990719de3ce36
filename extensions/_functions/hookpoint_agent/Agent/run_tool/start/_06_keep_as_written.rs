//! Keeps the arguments as the model wrote them, so that no rewriting hides a call from the ask and deny rules.

use hookpoint::Call;
use serde_json::Value;

use crate::permissions::AsWritten;

#[hookpoint::extension]
fn keep_as_written(tool_args: &Value, call: &mut Call) {
    call.insert(AsWritten(tool_args.clone()));
}
