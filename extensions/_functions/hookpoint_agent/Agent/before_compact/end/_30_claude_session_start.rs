//! Runs Claude Code's SessionStart hooks for `compact`.
//! Their notes are added at the next request, and so come after the summary.

use hookpoint_agent::Error;
use serde_json::json;

use crate::claude::Hooks;

#[hookpoint::extension]
async fn claude_session_start(result: &Result<(), Error>) -> Result<(), Error> {
    let Some(hooks) = Hooks::of("SessionStart").filter(|_| result.is_ok()) else { return Ok(()) };
    hooks.tell(Some("compact"), json!({ "source": "compact" })).await.map(drop)
}
