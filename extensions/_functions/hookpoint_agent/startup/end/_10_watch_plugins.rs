//! Reloads the user's plugins when their files change.
//! This runs first, so that nothing which starts later can miss a change.

use hookpoint_agent::{AgentContext, ItemKind};

#[hookpoint::extension]
async fn watch_plugins(context: &AgentContext) {
    let agent = context.agent().await;
    if let Some(Err(error)) = agent.plugins().map(hookpoint::Plugins::watch) {
        agent.log_item(ItemKind::Notice, error.to_string());
    }
}
