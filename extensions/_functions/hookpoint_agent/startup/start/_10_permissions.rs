//! Refuses to start if one of the user's rules is invalid, since the rule may have been meant to deny something.

use hookpoint_agent::{AgentContext, Error, Permissions, settings};

use crate::permissions::check_rule;

#[hookpoint::extension]
async fn permissions(context: &AgentContext) -> Result<(), Error> {
    let (agent, settings) = (context.agent().await, settings());
    let Permissions { allow, ask, deny, .. } = &settings.permissions;
    allow.iter().chain(ask).chain(deny).try_for_each(|rule| check_rule(rule, agent.tool_context()))
}
