//! Runs Claude Code's Stop and SubagentStop hooks, which may make the agent go on.

use hookpoint::Start;
use hookpoint_agent::{Agent, Error, ItemKind};
use serde_json::json;

use crate::claude::Hooks;

const MOST_BLOCKS: u32 = 8;

#[hookpoint::extension]
async fn claude_stop(this: &Agent, answer: &str, continuations: u32) -> Start<Result<Option<String>, Error>> {
    let Some(hooks) = Hooks::of(if this.depth() == 0 { "Stop" } else { "SubagentStop" }) else {
        return Start::Continue;
    };
    let agent = (this.depth() > 0).then_some(&*this.spec().name);
    let fields =
        json!({ "stop_hook_active": continuations > 0, "last_assistant_message": answer, "agent_type": agent });
    let blocked = match hooks.tell(agent, fields).await {
        Ok(answers) => answers.blocked(),
        Err(error) => return Start::Return(Err(error)),
    };
    let Some(reason) = blocked else { return Start::Continue };
    if continuations >= MOST_BLOCKS {
        this.log_item(
            ItemKind::Notice,
            format!("a hook has kept the agent going {MOST_BLOCKS} times, so it stops now"),
        );
        return Start::Continue;
    }
    this.log_item(ItemKind::Notice, format!("a hook keeps the agent going: {reason:.300}"));
    Start::Return(Ok(Some(format!("A hook of the user's does not let you stop yet:\n{reason}"))))
}
