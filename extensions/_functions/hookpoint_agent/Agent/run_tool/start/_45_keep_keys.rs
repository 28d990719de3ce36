//! Refuses a call that would use `[masked]` as if it were the key that it stands for.
//!
//! We never substitute the real key into a call, since that could send it somewhere new.
//! The edit tools themselves preserve the keys in the file that they edit.

use std::collections::BTreeSet;
use std::path::Path;

use hookpoint_agent::files::{editable_text, expand_home};
use hookpoint_agent::{Access, Agent, Error, Secrets, ToolContext};
use serde_json::Value;

use crate::masks::{count_as_values, has_masked_key, holds_mask};

const NOT_THE_KEY: &str = "`[masked]` stands for an API key that you cannot see, and this call would use that text in \
    the key's place. Leave it out: change the text around a key with `replace_in_file`, copy a file with `cp`, and \
    search for the literal text with `grep`. If the key itself is needed, ask the user";
const CANNOT_COME_BACK: &str = "in this file `[masked]` stands for an API key that you cannot see, so you could not \
    write the file again. Edit it in place, rename it with `mv`, or ask the user to delete it";

#[hookpoint::extension(guard)]
fn keep_keys(this: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    let (context, texts) = (this.tool_context(), texts_in(tool_args));
    let accesses = this.accesses(tool_name, tool_args)?;
    let deletes_key = |access: &Access| matches!(access, Access::Delete(path) if holds_key(context, path));
    if accesses.iter().any(deletes_key) && has_masked_key(this) {
        return Err(Error::Refused(CANNOT_COME_BACK.to_owned()));
    }
    if !texts.iter().any(|text| holds_mask(text)) {
        return Ok(());
    }
    let is_unsafe = match (tool_name, &accesses[..]) {
        ("agent_share_your_reasoning", _) | (_, [Access::Read(_)]) => false,
        ("create_file", [Access::Write(path), ..])
        | ("replace_in_file" | "delete_snippet", [_, Access::Write(path), ..]) => {
            has_masked_key(this) && plants_mask(context, path, tool_name == "create_file", &texts.join("\n"))
        }
        (_, [Access::Shell { cwd, .. }]) => has_masked_key(this) || names_file_with_key(context, cwd, &texts),
        _ => has_masked_key(this) || names_file_with_key(context, context.working_dir(), &texts),
    };
    if is_unsafe { Err(Error::Refused(NOT_THE_KEY.to_owned())) } else { Ok(()) }
}

/// Whether an edit would write a mask to a place that held neither a key nor the text `[masked]`.
fn plants_mask(context: &ToolContext, path: &Path, is_whole_file: bool, text: &str) -> bool {
    let count = |text: &str| text.matches(Secrets::MASK).count();
    match editable_text(context, path) {
        Some(old) if context.secrets().appear_in(&old) => false,
        // The file may hold a key that was masked when the model read it, but that this process does not know.
        Some(old) if is_whole_file => count(text) > count(&old),
        Some(old) if count(&old) > 0 => false,
        _ => count_as_values(text) > 0,
    }
}

/// Whether `texts` name a file that holds a key.
/// This catches masks that came from a prompt, such as a task's, which was written in a session that masked the key.
fn names_file_with_key(context: &ToolContext, folder: &Path, texts: &[&str]) -> bool {
    let words = texts.iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"'`<>|&;()=,".contains(c)));
    let names = BTreeSet::from_iter(words.chain(texts.iter().copied()));
    names.into_iter().any(|name| holds_key(context, &context.resolve(folder.join(expand_home(name)))))
}

fn holds_key(context: &ToolContext, path: &Path) -> bool {
    editable_text(context, path).is_some_and(|text| context.secrets().appear_in(&text))
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}
