//! The agent and the scheduler under kills and broken plugins: nothing is lost or done twice, and nothing spins.

mod broken_plugins;
mod kills;

use std::fs;

use hookpoint_agent::{Message, Store};
use serde_json::json;

use crate::support::{Reply, Request, Sandbox};

/// A model's command that leaves `name` in the file `effects`, and goes on with `then`.
fn effect(name: &str, then: &str) -> Reply {
    Reply::tool_call("shell", json!({ "command": format!("echo {name} >> effects; echo did {name}; {then}") }))
}

/// The lines of a file in the working directory.
fn lines(sandbox: &Sandbox, file: &str) -> Vec<String> {
    fs::read_to_string(sandbox.working_dir().join(file)).unwrap_or_default().lines().map(str::to_owned).collect()
}

/// What the user, the model and the tools have said in a saved session.
fn saved_texts(store: &Store, sandbox: &Sandbox, session: &str) -> Vec<String> {
    let text = |message: &Message| match message {
        Message::User { text, .. } | Message::Warning { text, .. } | Message::Note { text, .. } => Some(text.clone()),
        Message::Assistant(turn) => Some(turn.text.clone()),
        Message::Tool(result) => Some(result.text.clone()),
        _ => None,
    };
    store.session(session, &sandbox.working_dir()).unwrap().history().iter().filter_map(text).collect()
}

/// Checks that a session holds all that the model read in `request`, in order.
#[track_caller]
fn assert_saved(request: &Request, saved: &[String]) {
    let read = Vec::from_iter(request.body["messages"].as_array().unwrap().iter().filter(|it| it["role"] != "system"));
    let mut rest = saved.iter();
    for message in read {
        let text = message["content"].as_str().unwrap_or_default();
        let text = text.strip_prefix("Error: ").unwrap_or(text);
        assert!(rest.any(|saved| saved == text), "{message} is not in {saved:?}");
    }
}
