//! `/mcp`.

use hookpoint::Plugins;
use hookpoint_agent::{
    AgentContext, Command, CommandReply, Error, McpManager, McpServer, McpStatus, async_trait, register_command,
};

use super::{excerpt, two_columns};
use crate::mcp::Failures;

const PROJECT_FILE: &str = "mcp_servers.json";
const ACTIONS: [&str; 5] = ["logs", "restart", "start", "stop", "tools"];

struct Mcp;

register_command!(Mcp);

#[async_trait]
impl Command for Mcp {
    fn name(&self) -> &str {
        "mcp"
    }

    fn description(&self) -> &str {
        "List the MCP servers, or: start|stop|restart|logs|tools NAME"
    }

    async fn choices(&self, _: &AgentContext) -> Vec<String> {
        ACTIONS.map(str::to_owned).into()
    }

    async fn run(&self, context: &AgentContext, arguments: &str) -> Result<CommandReply, Error> {
        let (manager, notes) = {
            let agent = context.agent().await;
            let mut notes = agent.mcp().reload(agent.plugins()).await;
            notes.extend(agent.plugins().and_then(how_to_trust));
            (agent.mcp().clone(), notes)
        };
        let (action, name) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
        let text = match (&*action.to_lowercase(), name.trim()) {
            ("" | "list" | "status", "") => overview(&manager, notes),
            (action, name) if ACTIONS.contains(&action) && !name.is_empty() => {
                let server = manager.server(name).map_err(|error| Error::Config(error.to_string()))?;
                act(&manager, action, &server).await?
            }
            _ => return Err(Error::Config(format!("write /mcp, or /mcp {} NAME", ACTIONS.join("|")))),
        };
        Ok(CommandReply::Show(text))
    }
}

fn how_to_trust(plugins: &Plugins) -> Option<String> {
    let is_left_out = plugins.trusted_file(PROJECT_FILE).is_none() && plugins.review(PROJECT_FILE).is_ok();
    is_left_out.then(|| format!("The project's {PROJECT_FILE} is not in use. To trust or enable it, see /plugins."))
}

fn overview(manager: &McpManager, notes: Vec<String>) -> String {
    let row = |McpServer { name, status, is_built_in, problem, .. }| {
        let note = match (manager.state::<Failures>(&name).admit(&name), problem) {
            (Err(open), _) => open.to_string(),
            (_, Some(problem)) if status == McpStatus::Failed => problem,
            _ if is_built_in => "built in, for agents that name it".to_owned(),
            _ => String::new(),
        };
        (name, format!("{status:8}  {note}"))
    };
    let header = ("NAME".to_owned(), "STATUS".to_owned());
    let table = two_columns([header].into_iter().chain(manager.servers().into_iter().map(row)));
    notes.iter().fold(table, |text, note| text + "\n" + note)
}

async fn act(manager: &McpManager, action: &str, McpServer { name, status, .. }: &McpServer) -> Result<String, Error> {
    Ok(match action {
        "stop" => {
            manager.stop(name).await?;
            format!("Stopped `{name}`.")
        }
        "logs" => match &manager.logs(name)?[..] {
            [] => format!("`{name}` has logged nothing."),
            lines => lines.join("\n"),
        },
        "tools" => match manager.list_tools(name).await? {
            tools if tools.is_empty() => format!("`{name}` has no tools."),
            tools => two_columns(tools.iter().map(|tool| (excerpt(&tool.name, 64), excerpt(&tool.description, 70)))),
        },
        "start" if *status == McpStatus::Running => format!("`{name}` is running already."),
        _ => {
            manager.reset(name).await?;
            manager.start(name).await?;
            format!("Started `{name}`.")
        }
    })
}
