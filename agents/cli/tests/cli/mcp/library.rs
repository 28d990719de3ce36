//! The manager itself, as an extension or another host uses it.

use hookpoint_agent::{Agent, McpError, McpManager, McpStatus, ToolContext, Toolbox};

use super::*;

async fn manager_of(sandbox: &Sandbox) -> McpManager {
    let context = ToolContext::new(sandbox.working_dir()).unwrap().with_user_dir(sandbox.home().join(".hookpoint"));
    let manager = Agent::new(Toolbox::default(), context).mcp().clone();
    assert_eq!(manager.reload(None).await, [""; 0]);
    manager
}

#[tokio::test]
async fn the_log_is_bounded_and_masked_and_outlasts_a_stop() {
    let entry = with(scripted("s", &["chatty"]), "env", json!({ "TOKEN": "hunter2hunter2" }));
    let sandbox = sandbox_with(json!({ "s": entry }));
    let manager = manager_of(&sandbox).await;
    manager.start("s").await.unwrap();
    assert_eq!(manager.logs("s").unwrap()[0], "[stdout] Listening \u{fffd}");
    manager.call_tool("s", "flood", &json!({})).await.unwrap();
    assert!(matches!(manager.call_tool("s", "die", &json!({})).await, Err(McpError::Lost(_))));

    manager.stop("s").await.unwrap();
    assert_eq!(manager.start("s").await, Err(McpError::Refused("MCP server `s` is stopped".into())));
    manager.reset("s").await.unwrap();
    let log = manager.logs("s").unwrap();
    assert_eq!((log.len(), manager.server("s").unwrap().status), (200, McpStatus::Idle));
    for line in ["noise", "[a line of more than 64 KiB]", "dying with [masked]"] {
        assert!(log.contains(&line.to_owned()), "no {line} in {log:?}");
    }
}

#[tokio::test]
async fn a_reload_stops_only_the_servers_that_changed() {
    let sandbox = sandbox_with(json!({ "a": scripted("a", &[]), "b": scripted("b", &[]) }));
    let manager = manager_of(&sandbox).await;
    tokio::try_join!(manager.start("a"), manager.start("a"), manager.start("b")).unwrap();
    let changed = json!({ "mcpServers": { "a": scripted("a", &[]), "b": scripted("b", &["chatty"]) } });
    sandbox.write(USER_FILE, &changed.to_string());
    manager.reload(None).await;

    assert_eq!(["a", "b"].map(|name| manager.server(name).unwrap().status), [McpStatus::Running, McpStatus::Idle]);
    assert_eq!((Journal::of(&sandbox, "a").count("start"), Journal::of(&sandbox, "b").count("end")), (1, 1));
    manager.stop("a").await.unwrap();
}

#[tokio::test]
async fn a_stop_ends_a_start_that_hangs() {
    let sandbox = sandbox_with(json!({ "s": scripted("s", &["mute"]) }));
    let manager = manager_of(&sandbox).await;
    let (started, _) = tokio::join!(manager.start("s"), manager.stop("s"));
    assert_eq!(started, Err(McpError::Refused("MCP server `s` is stopped".into())));
}
