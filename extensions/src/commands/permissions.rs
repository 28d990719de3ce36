//! `/permissions`.

use hookpoint_agent::{
    Agent, AgentContext, Command, CommandReply, Error, Settings, async_trait, register_command, set_settings, settings,
};

use super::two_columns;
use crate::permissions::sources::{Source, Written, list_named};
use crate::permissions::{Policy, saved};
use crate::settings_file;

struct Permissions;

register_command!(Permissions);

struct Listed {
    kind: &'static str,
    rule: String,
    source: Source,
}

#[async_trait]
impl Command for Permissions {
    fn name(&self) -> &str {
        "permissions"
    }

    fn description(&self) -> &str {
        "List the permission rules, or: remove NUMBER"
    }

    async fn choices(&self, _: &AgentContext) -> Vec<String> {
        vec!["remove".to_owned()]
    }

    async fn run(&self, context: &AgentContext, arguments: &str) -> Result<CommandReply, Error> {
        let agent = context.agent().await;
        let policy = Policy::load(agent.tool_context(), agent.plugins());
        let (Written { by_source, doubts, .. }, faults) = (&policy.written, &policy.faults);
        let mut listed = Vec::new();
        for (source, rules) in by_source {
            for (kind, rules) in [("deny", &rules.deny), ("ask", &rules.ask), ("allow", &rules.allow)] {
                listed.extend(rules.iter().cloned().map(|rule| Listed { kind, rule, source: source.clone() }));
            }
        }
        let (action, which) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
        Ok(CommandReply::Show(match (&*action.to_lowercase(), which.trim()) {
            ("" | "list", "") if listed.is_empty() && !doubts.is_empty() => doubts.join("\n"),
            ("" | "list", "") => faults.iter().fold(table(&listed), |text, fault| text + "\n" + fault),
            ("remove", which) if !which.is_empty() => {
                let by_number = which.parse::<usize>().ok().and_then(|number| listed.get(number.checked_sub(1)?));
                let found = by_number.or_else(|| listed.iter().rfind(|listed| listed.rule == which));
                remove(
                    &agent,
                    found
                        .ok_or_else(|| Error::Config(format!("there is no rule `{which}`; /permissions lists them")))?,
                )?
            }
            _ => return Err(Error::Config("write /permissions, or /permissions remove NUMBER".to_owned())),
        }))
    }
}

fn table(listed: &[Listed]) -> String {
    let row = |(number, Listed { kind, rule, source }): (usize, &Listed)| {
        let source = match source {
            Source::Settings => "settings.toml, or this run's flags".to_owned(),
            Source::Saved => "saved for this project".to_owned(),
            Source::File(path) => path.display().to_string(),
        };
        (format!("{number:2} {kind:5} {rule}"), source)
    };
    if listed.is_empty() {
        return "There are no rules. Answer `always` to a question about a command, or add [permissions] to settings.toml.".to_owned();
    }
    two_columns((1..).zip(listed).map(row))
}

fn remove(agent: &Agent, Listed { kind, rule, source }: &Listed) -> Result<String, Error> {
    match source {
        Source::File(path) => return Err(Error::Config(format!("that rule is in {}; edit that file", path.display()))),
        Source::Saved => saved::change(agent.tool_context(), |rules| rules.retain(|saved| saved != rule))?,
        Source::Settings => {
            agent
                .tool_context()
                .user_dir()
                .map(|user_dir| settings_file::remove_rule(user_dir, kind, rule))
                .transpose()?;
            let mut changed = Settings::clone(&settings());
            list_named(&mut changed.permissions, kind).into_iter().for_each(|rules| rules.retain(|live| live != rule));
            set_settings(changed);
        }
    }
    Ok(format!("Removed {kind} {rule}."))
}
