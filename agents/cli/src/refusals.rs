//! The calls that were refused in a run of `-p`. The model's answer may not mention them, so the run does.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hookpoint::{Call, Handle, extension_fn};
use hookpoint_agent::{Agent, Error};
use serde::Serialize;

use crate::terminal::{self, masked};

const MOST_PRINTED: usize = 20;

static REFUSALS: Mutex<Vec<Refusal>> = Mutex::new(Vec::new());

#[derive(Serialize)]
pub struct Refusal {
    tool: String,
    reason: String,
}

pub fn all() -> MutexGuard<'static, Vec<Refusal>> {
    REFUSALS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes each refused call for as long as the handle lives.
pub fn note() -> Handle {
    let note = extension_fn!(
        end = Agent::run_tool,
        name = "note_refusal",
        order = 95,
        |tool_name: &str, error: Option<&Error>, call: &Call| {
            // A guard that cannot parse the arguments returns the tool's own error, which is not a refusal.
            let is_refusal = |error: &&Error| match error {
                Error::Refused(_) => true,
                Error::Tool(_) | Error::Cancelled | Error::Stopped(_) => false,
                _ => call.skipped(),
            };
            if let Some(error) = error.filter(is_refusal) {
                let reason = masked(error.to_string());
                let reason = format!("{:.500}", reason.trim_start_matches("refused: "));
                all().push(Refusal { tool: tool_name.to_owned(), reason });
            }
        }
    );
    note.register()
}

/// Lists the refused calls on standard error.
pub fn print() {
    let refusals = all();
    for Refusal { tool, reason } in refusals.iter().take(MOST_PRINTED) {
        terminal::print_aside(&format!("refused: {tool}: {reason}"));
    }
    if refusals.len() > MOST_PRINTED {
        terminal::print_aside(&format!("refused: and {} more", refusals.len() - MOST_PRINTED));
    }
}
