//! Pings a server periodically from its first start until it is stopped, and restarts it if it has failed.

use std::sync::OnceLock;
use std::time::Duration;

use hookpoint_agent::{McpManager, McpStatus, settings};
use tokio::task::JoinSet;

/// The health check's background task. Stopping the server drops this value, which aborts the task.
#[derive(Default)]
struct Watch(OnceLock<JoinSet<()>>);

#[hookpoint::extension]
fn health_check(this: &McpManager, server: &str) {
    if matches!(status(this, server), Some(McpStatus::Running | McpStatus::Failed)) {
        this.state::<Watch>(server).0.get_or_init(|| JoinSet::from_iter([watch(this.clone(), server.to_owned())]));
    }
}

fn status(manager: &McpManager, server: &str) -> Option<McpStatus> {
    manager.server(server).ok().map(|server| server.status)
}

async fn watch(manager: McpManager, server: String) {
    loop {
        tokio::time::sleep(Duration::from_secs(settings().mcp_health_check_seconds.get().into())).await;
        // Errors are ignored here because they show in the server's status and log.
        if status(&manager, &server) == Some(McpStatus::Running) {
            let _ = manager.ping(&server).await;
        }
        if status(&manager, &server) == Some(McpStatus::Failed) {
            let _ = manager.start(&server).await;
        }
    }
}
