use hookpoint_agent::{AgentContext, Command, CommandReply, Error, async_trait, register_command};

struct Where;

register_command!(Where);

#[async_trait]
impl Command for Where {
    fn name(&self) -> &str {
        "where"
    }

    fn description(&self) -> &str {
        "Show the working directory"
    }

    async fn run(&self, context: &AgentContext, _arguments: &str) -> Result<CommandReply, Error> {
        Ok(CommandReply::Show(context.agent().await.working_dir().display().to_string()))
    }
}
