//! Keeps the agent from starting with a rule of the user's that is none, since it may have been meant to deny.

use hookpoint_agent::{AgentContext, Error, Permissions, settings};

use crate::permissions::check_rule;

#[hookpoint::extension]
async fn permissions(context: &AgentContext) -> Result<(), Error> {
    let (agent, settings) = (context.agent().await, settings());
    let Permissions { allow, ask, deny, .. } = &settings.permissions;
    allow.iter().chain(ask).chain(deny).try_for_each(|rule| check_rule(rule, agent.tool_context()))
}
