//! `/tasks`.

use hookpoint_agent::{AgentContext, Command, CommandReply, Error, Store, async_trait, register_command};
use jiff::Timestamp;

use super::{PROGRAM, display, unknown};

struct Tasks;

register_command!(Tasks);

#[async_trait]
impl Command for Tasks {
    fn name(&self) -> &str {
        "tasks"
    }

    fn description(&self) -> &str {
        "List the scheduled tasks, or show one: /tasks NAME"
    }

    async fn run(&self, context: &AgentContext, name: &str) -> Result<CommandReply, Error> {
        let store = store(context).await?;
        store.fail_dead_runs(Timestamp::now())?;
        if name.is_empty() {
            return Ok(CommandReply::Show(display::table(&display::shown(store.tasks()?), PROGRAM)));
        }
        let task = store.task_named(name)?.ok_or_else(|| unknown(name))?;
        let runs = display::shown(store.task_runs(&task)?);
        Ok(CommandReply::Show(display::describe(&task.into(), &runs)))
    }

    async fn choices(&self, context: &AgentContext) -> Vec<String> {
        store(context).await.and_then(|store| store.tasks()).into_iter().flatten().map(|task| task.spec.name).collect()
    }
}

async fn store(context: &AgentContext) -> Result<Store, Error> {
    context.agent().await.session().store().cloned().ok_or_else(|| Error::Config("nothing is saved here".to_owned()))
}
