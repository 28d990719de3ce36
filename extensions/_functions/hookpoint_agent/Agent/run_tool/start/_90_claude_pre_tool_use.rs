//! Runs Claude Code's PreToolUse hooks, which may change the arguments. Their decision is applied later, in `approve`.

use std::sync::PoisonError;

use hookpoint_agent::{Agent, AgentLink, Error};
use serde_json::{Value, json};

use crate::claude::Hooks;
use crate::claude::tools::{self, Judged};

#[hookpoint::extension]
async fn claude_pre_tool_use(this: &mut Agent, tool_name: &str, tool_args: &mut Value) -> Result<(), Error> {
    let Some(hooks) = Hooks::of("PreToolUse") else { return Ok(()) };
    let mut answer = tools::run(&hooks, this, tool_name, tool_args, json!({})).await?;
    answer.context.drain(..).try_for_each(|text| AgentLink::current()?.add_note(text))?;
    *this.turn_state_mut::<Judged>().0.get_mut().unwrap_or_else(PoisonError::into_inner) =
        Some((tool_name.to_owned(), tool_args.clone(), answer));
    Ok(())
}
