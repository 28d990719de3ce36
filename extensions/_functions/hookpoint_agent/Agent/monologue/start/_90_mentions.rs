//! Gives the model each file or folder that the user's message names after an `@`.
//!
//! They are read with the agent's own tools, so every rule and guard applies.

use hookpoint_agent::{Agent, Error, ItemKind};
use serde_json::json;

const MOST_MENTIONS: usize = 20;
/// Piped text may contain any number of `@`, and each one costs a file system lookup.
const MOST_TRIED: usize = 1_000;

#[hookpoint::extension]
async fn mentions(this: &mut Agent, message: &str) -> Result<(), Error> {
    let mut paths = Vec::new();
    for (at, _) in message.match_indices('@').take(if this.depth() == 0 { MOST_TRIED } else { 0 }) {
        let begins_a_word =
            message[..at].chars().next_back().is_none_or(|before| before.is_whitespace() || before == '(');
        let path =
            candidates(&message[at + 1..]).find(|path| begins_a_word && this.tool_context().resolve(path).exists());
        paths.extend(path.filter(|path| !paths.contains(path)));
    }
    if paths.len() > MOST_MENTIONS {
        this.log_item(
            ItemKind::Notice,
            format!("only the first {MOST_MENTIONS} files that the message names are read"),
        );
    }
    for path in paths.into_iter().take(MOST_MENTIONS) {
        let read = match this.tool_context().resolve(path).is_dir() {
            true => this.run_tool("list_files", json!({ "directory": path, "recursive": false })).await,
            false => this.run_tool("read_file", json!({ "file_path": path })).await,
        };
        match read {
            Ok(text) => {
                this.link().add_note(format!("The user's next message names {path}, which holds:\n\n{text}"))?
            }
            Err(error @ (Error::Stopped(_) | Error::Cancelled)) => return Err(error),
            Err(error) => this.log_fault(format!("@{path} is left out: {error}")),
        }
    }
    Ok(())
}

/// The paths that the text after an `@` may mean: a quoted path, or a word with or without its trailing punctuation.
fn candidates(text: &str) -> impl Iterator<Item = &str> {
    let quoted = text.strip_prefix('"').and_then(|inner| inner.split_once('"')).map(|(path, _)| path);
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    let is_a_name = |path: &&str| path.len() < 4096 && path.contains(char::is_alphanumeric);
    quoted.into_iter().chain([word, word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])]).filter(is_a_name)
}
