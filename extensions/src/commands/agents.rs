//! `/agent` and `/tools`.

use hookpoint_agent::{AgentContext, Command, CommandReply, Error, Roster, async_trait, register_command};

use super::{excerpt, marked, messages, two_columns};

struct SwitchAgent;

register_command!(SwitchAgent);

#[async_trait]
impl Command for SwitchAgent {
    fn name(&self) -> &str {
        "agent"
    }

    fn description(&self) -> &str {
        "List the agents, or switch to one: /agent NAME"
    }

    async fn run(&self, context: &AgentContext, name: &str) -> Result<CommandReply, Error> {
        if name.is_empty() {
            return Ok(CommandReply::Show(list(context).await));
        }
        context.switch_agent(name).await?;
        let agent = context.agent().await;
        let spec = agent.spec();
        let session = match agent.session().history().len() {
            0 => "in a new session".to_owned(),
            count => format!("back in its session of {}", messages(count)),
        };
        Ok(CommandReply::Show(format!("Switched to {}, {session}.", spec.display_name.as_ref().unwrap_or(&spec.name))))
    }

    async fn choices(&self, context: &AgentContext) -> Vec<String> {
        Roster::load(context.agent().await.tool_context()).agents().map(|spec| spec.name.clone()).collect()
    }
}

async fn list(context: &AgentContext) -> String {
    let agent = context.agent().await;
    let roster = Roster::load(agent.tool_context());
    let rows =
        roster.agents().map(|it| (marked(&it.name, it.name == agent.spec().name), excerpt(&it.description, 200)));
    two_columns(rows) + &String::from_iter(roster.faults().iter().map(|fault| format!("unusable: {fault}\n")))
}

struct Tools;

register_command!(Tools);

#[async_trait]
impl Command for Tools {
    fn name(&self) -> &str {
        "tools"
    }

    fn description(&self) -> &str {
        "List this agent's tools"
    }

    async fn run(&self, context: &AgentContext, _: &str) -> Result<CommandReply, Error> {
        let mut agent = context.agent().await;
        agent.spec().scope()?.attach(agent.refresh_tools()).await?;
        let summary = |description: &str| excerpt(description.split_inclusive(". ").next().unwrap_or_default(), 100);
        let tools = two_columns(agent.tools().specs().map(|spec| (spec.name.clone(), summary(&spec.description))));
        Ok(CommandReply::Show(if tools.is_empty() { "This agent has no tools.".to_owned() } else { tools }))
    }
}
