//! Keeps what `read_file` gave, so that `note_altered_read` can tell whether the model got it.

use hookpoint::Call;
use hookpoint_agent::Error;

use crate::seen_files::TextAsRead;

#[hookpoint::extension]
fn keep_text_as_read(tool_name: &str, result: &Result<String, Error>, call: &mut Call) {
    if let ("read_file", Ok(text)) = (tool_name, result) {
        call.insert(TextAsRead(text.clone()));
    }
}
