//! `/plugins`.

use hookpoint::Plugins;
use hookpoint::plugins::{PluginInfo, Status};
use hookpoint_agent::{AgentContext, Command, CommandReply, Error, ItemKind, async_trait, register_command};

pub use crate::plugins::awaits_trust;
use crate::plugins::config;
use crate::terminal::line::{Line, bold, paragraphs, plain};
use crate::terminal::{self, unambiguous};
use crate::terminal::{picker, question, screen};

const TRUST_PROMPT: &str = "Type trust to let these bytes run: ";
const ACTIONS: [&str; 4] = ["trust", "revoke", "enable", "disable"];

struct PluginsCommand;

register_command!(PluginsCommand);

#[async_trait]
impl Command for PluginsCommand {
    fn name(&self) -> &str {
        "plugins"
    }

    fn description(&self) -> &str {
        "List plugins; trust, revoke, enable or disable one"
    }

    async fn choices(&self, _: &AgentContext) -> Vec<String> {
        ACTIONS.map(str::to_owned).into()
    }

    async fn run(&self, context: &AgentContext, arguments: &str) -> Result<CommandReply, Error> {
        let agent = context.agent().await;
        let plugins = agent.plugins().ok_or_else(|| Error::Config("this agent has no plugins".to_owned()))?;
        let before = plugins.list();
        let reply = act(plugins, arguments).await;
        // Each action rescans the folders, which may unload a plugin. The user must be told that its guards are gone.
        for plugin in plugins.list().iter().filter(|it| matches!(it.status(), Status::Changed | Status::Missing)) {
            let is_it = |old: &&PluginInfo| (old.name(), old.tier()) == (plugin.name(), plugin.tier());
            if before.iter().find(is_it).is_some_and(|old| old.status() == Status::Loaded) {
                let what = if plugin.status() == Status::Missing { "is gone" } else { "has changed" };
                let cost = if plugin.faults().is_empty() {
                    ""
                } else {
                    ". Nothing is sent to a model until it is trusted again, revoked or disabled"
                };
                let text = format!("`{}` {what}, so it is unloaded, guards included{cost}", plugin.name());
                agent.log_item(ItemKind::Fault, text);
            }
        }
        reply
    }
}

async fn act(plugins: &Plugins, arguments: &str) -> Result<CommandReply, Error> {
    let (action, name) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
    Ok(CommandReply::Show(match (&*action.to_lowercase(), name.trim()) {
        ("" | "list", "") => {
            plugins.reload().map_err(config)?;
            return list_and_offer(plugins).await;
        }
        ("trust", name) if !name.is_empty() => trust(plugins, name).await?,
        ("revoke", name) if !name.is_empty() => {
            plugins.revoke(name).map(|()| format!("Revoked `{name}`.")).map_err(config)?
        }
        ("enable", name) if !name.is_empty() => {
            plugins.enable(name).map(|()| outcome("Enabled", plugins, name)).map_err(config)?
        }
        ("disable", name) if !name.is_empty() => {
            plugins.disable(name).map(|()| format!("Disabled `{name}`.")).map_err(config)?
        }
        _ => return Err(Error::Config(format!("write /plugins, or /plugins {} NAME", ACTIONS.join("|")))),
    }))
}

async fn list_and_offer(plugins: &Plugins) -> Result<CommandReply, Error> {
    let listed = plugins.list();
    if listed.is_empty() {
        return Ok(CommandReply::Show("No plugins. Begin one with `hookpoint plugins new NAME POINT`.".to_owned()));
    }
    let cells =
        |plugin: &PluginInfo| [unambiguous(plugin.name()), plugin.tier().to_string(), plugin.status().to_string()];
    let table = terminal::table(["NAME", "TIER", "STATUS"], listed.iter().map(cells)) + &notes(&listed);
    let waiting = Vec::from_iter(listed.iter().filter(|plugin| awaits_trust(plugin)).map(PluginInfo::name));
    if waiting.is_empty() || !terminal::is_attended() {
        return Ok(CommandReply::Show(table));
    }

    screen::print(rows(&table));
    let names = Vec::from_iter(waiting.iter().copied().map(unambiguous));
    match picker::pick("Which do you want to review?", &names, picker::OnEsc::Leave).await.map_err(cannot_ask)? {
        Some(index) => trust(plugins, waiting[index]).await.map(CommandReply::Show),
        None => Ok(CommandReply::Done),
    }
}

async fn trust(plugins: &Plugins, name: &str) -> Result<String, Error> {
    let review = plugins.review(name).map_err(config)?;
    if !terminal::is_attended() {
        return Err(Error::Config(format!(
            "`{name}` was not trusted: there is no terminal to ask at; see `hookpoint plugins trust --help`"
        )));
    }
    let answer = question::ask(rows(&review.to_string()), &Line::new(bold(), TRUST_PROMPT)).await;
    if answer.map_err(cannot_ask)? != "trust" {
        return Ok(format!("`{name}` was not trusted: you did not type `trust`."));
    }
    plugins.trust(&review).map_err(config)?;
    Ok(outcome("Trusted", plugins, name))
}

/// Reports an action together with the plugin's status, since the plugin may be broken or have changed meanwhile.
fn outcome(done: &str, plugins: &Plugins, name: &str) -> String {
    let mut listed = plugins.list();
    listed.retain(|plugin| plugin.name() == name && plugin.status() != Status::Shadowed);
    let status = String::from_iter(listed.last().map(|plugin| format!(" It is {}.", plugin.status())));
    format!("{done} `{name}`.{status}{}", notes(&listed))
}

/// The plugins' faults and warnings, each preceded by a newline.
fn notes(plugins: &[PluginInfo]) -> String {
    let notes = plugins.iter().flat_map(|plugin| plugin.faults().iter().chain(plugin.warnings()));
    notes.map(|note| format!("\n{}", unambiguous(note))).collect()
}

fn rows(text: &str) -> Vec<Line> {
    [paragraphs(&Line::default(), plain(), text, screen::width()), vec![Line::default()]].concat()
}

fn cannot_ask(error: std::io::Error) -> Error {
    Error::Output(format!("cannot ask at the terminal: {error}"))
}
