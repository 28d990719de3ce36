//! Runs Claude Code's Notification hooks.

use serde_json::json;

use crate::claude::Hooks;

#[hookpoint::extension]
async fn claude_notification(question: &str, for_approval: bool) {
    if let Some(hooks) = Hooks::of("Notification") {
        let kind = if for_approval { "permission_prompt" } else { "elicitation_dialog" };
        // This point cannot fail, so a hook's request to end the run is ignored.
        let _ = hooks
            .run(Some(kind), json!({ "message": question, "title": "Hookpoint", "notification_type": kind }))
            .await;
    }
}
