//! Runs Claude Code's SessionEnd hooks.

use serde_json::json;

use crate::claude::Hooks;

#[hookpoint::extension]
async fn claude_session_end() {
    if let Some(hooks) = Hooks::of("SessionEnd") {
        // There is no run left for a hook to end.
        let _ = hooks.run(Some("other"), None, json!({ "reason": "other" })).await;
    }
}
