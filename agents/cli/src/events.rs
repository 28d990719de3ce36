//! Showing a run: its events with `--json`, and otherwise only its answer.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};

use hookpoint::{Handle, extension_fn};
use hookpoint_agent::{Agent, Error, Event, ItemKind, Session};
use serde_json::json;

use crate::{refusals, terminal};

pub struct Printer {
    json: bool,
    /// The latest answer that went out as an event.
    logged_answer: Arc<Mutex<Option<String>>>,
    _attached: [Handle; 2],
}

impl Printer {
    pub fn attach(json: bool, session: &Session) -> Result<Self, Error> {
        if json {
            terminal::print_json(&json!({ "event": "start", "session": session.name() }))?;
        }
        let (logged_answer, is_watched) = (Arc::new(Mutex::new(None)), io::stderr().is_terminal());
        let latest = Arc::clone(&logged_answer);
        let print = extension_fn!(end = Agent::log, name = "print", order = 90, move |this: &Agent, event: &Event| {
            if json {
                let mut line = json!(event);
                if this.depth() > 0 {
                    (line["agent"], line["depth"]) = (json!(this.spec().name), json!(this.depth()));
                }
                // A write error is ignored here. It is reported when the run's last event is written.
                let _ = terminal::print_json(&line);
            }
            match event {
                Event::Item { kind: ItemKind::Answer, text, .. } if this.depth() == 0 => {
                    *latest.lock().unwrap() = Some(text.clone())
                }
                Event::Item { kind: ItemKind::Notice | ItemKind::Warning { .. }, text, .. } if is_watched && !json => {
                    terminal::print_aside(text);
                }
                _ => {}
            }
        });
        Ok(Self { json, logged_answer, _attached: [print.register(), print_faults()] })
    }

    pub fn answer(&self, agent: &Agent, answer: &str) -> Result<(), Error> {
        if !self.json {
            return terminal::print(answer);
        }
        // Log the answer unless it has been logged.
        // A command's reply has not, nor has an answer that an extension changed.
        if self.logged_answer.lock().unwrap().as_deref() != Some(answer) {
            agent.log_item(ItemKind::Answer, answer);
        }
        Ok(())
    }
}

/// Prints faults in the user's files to standard error, whether or not that is a terminal.
pub fn print_faults() -> Handle {
    let print = extension_fn!(end = Agent::log, name = "print_faults", order = 90, |event: &Event| {
        if let Event::Item { kind: ItemKind::Fault, text, .. } = event {
            terminal::print_aside(&format!("warning: {text}"));
        }
    });
    print.register()
}

/// Prints the `end` event, which is the last event of every run.
pub fn print_end(status: u8, error: Option<&Error>) -> Result<(), Error> {
    let mut end = json!({ "event": "end", "status": status, "error": error.map(Error::to_string) });
    let refused = refusals::all();
    if !refused.is_empty() {
        end["refused"] = json!(*refused);
    }
    terminal::print_json(&end)
}
