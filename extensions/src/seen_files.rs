//! What the model has seen of each file, so that it destroys no text that it does not know of.
//!
//! This is kept with the session. So a resumed session still has it, and a sub-agent has its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hookpoint_agent::files::{FileNow, FileVersion};
use hookpoint_agent::{Access, Agent, Error};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each file has a key of its own, so that noting one costs the same however many there are.
const KEY_PREFIX: &str = "hookpoint_extensions.seen:";

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub version: FileVersion,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// This many lines from the start, and perhaps others after a gap.
    Lines(usize),
    Whole,
    /// A hook or a plugin changed the text on its way to the model, for instance to redact it.
    Altered,
}

/// What `read_file` gave before hooks and plugins had their turn. It is kept in the `Call` of `run_tool`.
pub struct TextAsRead(pub String);

/// For each file that a result of this turn shows, what the model knew of it when it wrote the turn's calls.
#[derive(Default)]
struct KnownBefore(HashMap<PathBuf, Option<Seen>>);

pub fn get(agent: &Agent, path: &Path) -> Option<Seen> {
    agent.session().state(&key(path)).ok().flatten()
}

pub fn set(agent: &mut Agent, path: &Path, seen: &Seen) {
    if get(agent, path).as_ref() != Some(seen) {
        // The call has already had its effect, so keep its result. A failing store is reported when that is saved.
        let _ = agent.session_mut().set_state(&key(path), seen);
    }
}

/// Like [`set`], for what the model learns from a call's result, which it reads only after the whole turn.
pub fn set_from_result(agent: &mut Agent, path: &Path, seen: &Seen) {
    let before = get(agent, path);
    // A mention is no call of the model's, and reaches it before its next turn.
    if before.as_ref() != Some(seen) && agent.link().context().call_id.is_some() {
        agent.turn_state_mut::<KnownBefore>().0.entry(path.to_owned()).or_insert(before);
    }
    set(agent, path, seen);
}

fn key(path: &Path) -> String {
    format!("{KEY_PREFIX}{}", path.display())
}

/// Fails if the call would overwrite or delete a file that the model does not know as it is now.
pub fn check(agent: &Agent, tool_name: &str, tool_args: &Value) -> Result<(), Error> {
    let overwrites = tool_name == "create_file" && tool_args["overwrite"] == true;
    if !overwrites && tool_name != "delete_file" {
        return Ok(());
    }
    let accesses = agent.accesses(tool_name, tool_args)?;
    let Some(Access::Write(path) | Access::Delete(path)) = accesses.first() else { return Ok(()) };
    let objection = match FileNow::of(agent.tool_context(), path) {
        Ok(now) => now.and_then(|now| {
            objection(&now, get(agent, path).as_ref(), overwrites).or_else(|| too_early(agent, path, &now, overwrites))
        }),
        Err(error) => Some(error.to_string()),
    };
    let name = tool_args["file_path"].as_str().unwrap_or_default();
    objection.map_or(Ok(()), |objection| Err(Error::Tool(format!("`{name}` was not changed: {objection}"))))
}

fn too_early(agent: &Agent, path: &Path, now: &FileNow, overwrites: bool) -> Option<String> {
    let before = agent.turn_state::<KnownBefore>()?.0.get(path)?;
    let advice = "you made this call before you saw its text; look at the result above, then call again";
    objection(now, before.as_ref(), overwrites).map(|_| advice.to_owned())
}

fn objection(now: &FileNow, seen: Option<&Seen>, overwrites: bool) -> Option<String> {
    if !now.is_text {
        let advice = "it is binary or UTF-16, so you cannot know what it holds; if it is to go, delete it first";
        return overwrites.then(|| advice.to_owned());
    }
    match seen {
        None => Some("you have not read it; read it with `read_file` first".to_owned()),
        Some(seen) if seen.version != now.version => {
            Some("it has changed since you read it; read it again with `read_file`".to_owned())
        }
        // A deletion is meant for all of the file, but an overwrite drops the unread lines by accident.
        Some(Seen { extent: Extent::Lines(count), .. }) if overwrites => Some(format!(
            "you have read only a part of it; read on from start_line {}, or use `replace_in_file`",
            count + 1
        )),
        Some(Seen { extent: Extent::Altered, .. }) if overwrites => {
            Some("what you read of it was altered, perhaps redacted; use `replace_in_file`".to_owned())
        }
        Some(_) => None,
    }
}
