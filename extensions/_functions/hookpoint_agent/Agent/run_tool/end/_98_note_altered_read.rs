//! Notes that the model got a file in an altered form, so that it cannot write a redacted text over the real one.

use hookpoint::Call;
use hookpoint_agent::{Agent, Error};
use serde_json::Value;

use crate::seen_files::{self, Extent, Seen, TextAsRead};

#[hookpoint::extension]
fn note_altered_read(this: &mut Agent, tool_args: &Value, result: &Result<String, Error>, call: &Call) {
    let (Some(TextAsRead(text)), Some(path)) = (call.get(), tool_args["file_path"].as_str()) else { return };
    if result.as_ref().is_ok_and(|given| given.contains(text)) {
        return;
    }
    let path = this.tool_context().resolve(path);
    if let Some(seen) = seen_files::get(this, &path) {
        seen_files::set(this, &path, &Seen { extent: Extent::Altered, ..seen });
    }
}
