//! Runs Claude Code's SessionEnd hooks.

use serde_json::json;

use crate::claude::Hooks;

#[hookpoint::extension]
async fn claude_session_end() {
    if let Some(hooks) = Hooks::of("SessionEnd") {
        // The error is ignored: the run is over, so a hook has nothing left to stop.
        let _ = hooks.run(Some("other"), json!({ "reason": "other" })).await;
    }
}
