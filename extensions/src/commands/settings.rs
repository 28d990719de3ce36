//! `/model` and `/set`. Each takes effect at once, and is saved.

use hookpoint_agent::{
    Agent, AgentContext, Command, CommandReply, Error, ModelCatalog, Settings, async_trait, register_command,
    set_settings, settings,
};
use serde_json::{Map, Value, json};

use super::{marked, two_columns};
use crate::settings_file;

struct ChooseModel;

register_command!(ChooseModel);

#[async_trait]
impl Command for ChooseModel {
    fn name(&self) -> &str {
        "model"
    }

    fn description(&self) -> &str {
        "Show the model, or change it: /model PROVIDER/NAME [URL]"
    }

    async fn run(&self, context: &AgentContext, arguments: &str) -> Result<CommandReply, Error> {
        let mut agent = context.agent().await;
        let (name, base_url) = match arguments.rsplit_once(char::is_whitespace) {
            Some((name, url)) if url.contains("://") || name.contains('/') => (name.trim(), Some(url.to_owned())),
            _ => (arguments, server_for(arguments)),
        };
        Ok(CommandReply::Show(if name.is_empty() {
            list_models(&agent)
        } else {
            use_model(&mut agent, name, base_url)?
        }))
    }

    async fn choices(&self, context: &AgentContext) -> Vec<String> {
        aliases(&*context.agent().await)
    }
}

/// Returns the current `base_url` if `model` has the same provider as the current model.
/// Otherwise that server would be sent another provider's API key.
fn server_for(model: &str) -> Option<String> {
    let (settings, provider) = (settings(), |model: &str| Some(model.split_once('/')?.0.to_lowercase()));
    let in_use = settings.model.as_deref()?;
    settings
        .base_url
        .clone()
        .filter(|_| in_use == model || provider(in_use).is_some_and(|it| Some(it) == provider(model)))
}

fn use_model(agent: &mut Agent, name: &str, base_url: Option<String>) -> Result<String, Error> {
    let model = agent.connect_model(name, base_url.clone())?;
    let server = base_url.as_ref().map(|url| format!(" at {url}")).unwrap_or_default();
    let mut changed = Settings::clone(&settings());
    (changed.model, changed.base_url) = (Some(name.to_owned()), base_url);
    agent.set_model(name, model);
    Ok(format!("The model is now {name}{server}.{}", apply(agent, changed, &["model", "base_url"])))
}

fn aliases(agent: &Agent) -> Vec<String> {
    let catalog = agent.tool_context().user_dir().map(ModelCatalog::load).unwrap_or_default();
    catalog.aliases().map(str::to_owned).collect()
}

fn list_models(agent: &Agent) -> String {
    let (current, mut names) = (agent.model_name(), aliases(agent));
    names.extend(current.clone().filter(|current| !names.contains(current)));
    let lines = String::from_iter(names.iter().map(|name| marked(name, Some(name) == current.as_ref()) + "\n"));
    lines + "Choose one with /model PROVIDER/NAME, as in openai/gpt-5, or with an alias from models.json."
}

/// The tables that `/set` leaves out. Rules have their own command, and a plugin's settings may hold secrets.
const TABLES: [&str; 2] = ["permissions", "plugins"];

struct Set;

register_command!(Set);

#[async_trait]
impl Command for Set {
    fn name(&self) -> &str {
        "set"
    }

    fn description(&self) -> &str {
        "List the settings, or change one: /set KEY VALUE"
    }

    async fn run(&self, context: &AgentContext, arguments: &str) -> Result<CommandReply, Error> {
        let (key, value) = arguments.split_once(|c: char| c == '=' || c.is_whitespace()).unwrap_or((arguments, ""));
        let (key, value) = (key.to_lowercase(), value.trim_start().trim_start_matches('=').trim());
        if TABLES.contains(&key.split('.').next().unwrap_or_default()) {
            return Err(Error::Config(format!(
                "`{key}` is in a table of settings.toml; edit that file, or see /permissions"
            )));
        }
        if value.is_empty() && (key.is_empty() || current().contains_key(&key)) {
            let asked = current().into_iter().filter(|(name, _)| key.is_empty() || *name == key);
            let shown = |value: Value| if value.is_null() { "-".to_owned() } else { value.to_string() };
            return Ok(CommandReply::Show(two_columns(asked.map(|(name, value)| (name, shown(value))))));
        }

        let (mut agent, mut changed) = (context.agent().await, Settings::clone(&settings()));
        changed.set(&key, value)?;
        Ok(CommandReply::Show(match (&*key, &changed.model) {
            ("model", Some(model)) => use_model(&mut agent, model, server_for(model))?,
            ("base_url", Some(model)) => use_model(&mut agent, model, changed.base_url.clone())?,
            _ => format!("{key} is now {}.{}", json!(changed)[&key], apply(&agent, changed.clone(), &[&key])),
        }))
    }

    async fn choices(&self, _: &AgentContext) -> Vec<String> {
        current().into_iter().map(|(key, _)| key).collect()
    }
}

fn current() -> Map<String, Value> {
    let mut all = json!(*settings()).as_object().cloned().unwrap_or_default();
    all.retain(|key, _| !TABLES.contains(&&**key));
    all
}

/// Makes `changed` the current settings and saves the values of `keys`.
/// Returns a sentence that says whether they were saved.
fn apply(agent: &Agent, changed: Settings, keys: &[&str]) -> String {
    let saved = agent.tool_context().user_dir().map(|user_dir| settings_file::save(user_dir, &changed, keys));
    set_settings(changed);
    match saved {
        Some(Ok(())) => " Saved in settings.toml.".to_owned(),
        Some(Err(error)) => format!(" It holds for this run only: {error}"),
        None => String::new(),
    }
}
