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
    let mut fields = json!({ "stop_hook_active": continuations > 0, "last_assistant_message": answer });
    if agent.is_some() {
        fields["agent_id"] = json!(this.session().id());
    }
    // At these events, text for the model keeps it going just as a block does.
    let reason = match hooks.run(agent, fields).await {
        Ok(answers) => [answers.blocks, answers.context].concat().join("\n"),
        Err(error) => return Start::Return(Err(error)),
    };
    if reason.is_empty() {
        return Start::Continue;
    }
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
