//! `/session`, `/resume`, `/clear` and `/compact`.

use hookpoint_agent::{
    Agent, AgentContext, Command, CommandReply, Error, Message, SessionSummary, async_trait, register_command,
};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{excerpt, messages, two_columns};
use crate::compaction::{self, Failure};

const MOST_LISTED: usize = 20;

struct NameSession;

register_command!(NameSession);

#[async_trait]
impl Command for NameSession {
    fn name(&self) -> &str {
        "session"
    }

    fn description(&self) -> &str {
        "Show this session, or begin or resume one: /session NAME"
    }

    async fn run(&self, context: &AgentContext, name: &str) -> Result<CommandReply, Error> {
        if name.is_empty() {
            return Ok(CommandReply::Show(describe(&*context.agent().await)));
        }
        context.switch_session(name).await?;
        let agent = context.agent().await;
        let verb = if agent.session().history().is_empty() { "Began" } else { "Resumed" };
        Ok(CommandReply::Show(format!("{verb} {name}, with the agent {}.", agent.spec().name)))
    }

    async fn choices(&self, context: &AgentContext) -> Vec<String> {
        Resume.choices(context).await
    }
}

struct Resume;

register_command!(Resume);

#[async_trait]
impl Command for Resume {
    fn name(&self) -> &str {
        "resume"
    }

    fn description(&self) -> &str {
        "List this folder's sessions, or go on in one: /resume NAME"
    }

    async fn run(&self, context: &AgentContext, name: &str) -> Result<CommandReply, Error> {
        let agent = context.agent().await;
        if name.is_empty() {
            return list(&agent).map(CommandReply::Show);
        }
        let by_number =
            name.parse::<usize>().ok().and_then(|number| others(&agent).ok()?.into_iter().nth(number.checked_sub(1)?));
        let found = saved(&agent)?.into_iter().find(|session| session.name == name).or(by_number);
        let found = found.ok_or_else(|| Error::Config(format!("there is no session `{name}`; /resume lists them")))?;
        drop(agent);
        NameSession.run(context, &found.name).await
    }

    async fn choices(&self, context: &AgentContext) -> Vec<String> {
        others(&*context.agent().await).into_iter().flatten().map(|session| session.name).collect()
    }
}

struct Clear;

register_command!(Clear);

#[async_trait]
impl Command for Clear {
    fn name(&self) -> &str {
        "clear"
    }

    fn description(&self) -> &str {
        "Begin a new session; this one stays saved"
    }

    async fn run(&self, context: &AgentContext, _: &str) -> Result<CommandReply, Error> {
        let mut agent = context.agent().await;
        let fresh = agent.new_session()?;
        let old = std::mem::replace(agent.session_mut(), fresh);
        let way_back =
            old.name().filter(|_| !old.history().is_empty()).map(|name| format!(" To go back: /resume {name}"));
        Ok(CommandReply::Show(format!("Began a new session.{}", way_back.unwrap_or_default())))
    }
}

struct Compact;

register_command!(Compact);

#[async_trait]
impl Command for Compact {
    fn name(&self) -> &str {
        "compact"
    }

    fn description(&self) -> &str {
        "Replace the history with the model's summary of it"
    }

    async fn run(&self, context: &AgentContext, _: &str) -> Result<CommandReply, Error> {
        let mut agent = context.agent().await;
        Ok(CommandReply::Show(match agent.session().history() {
            [] | [Message::Note { .. }] => "There is nothing to summarise.".to_owned(),
            history => {
                let count = history.len();
                match agent.spec().scope()?.attach(compaction::summarise(&mut agent, count, usize::MAX)).await {
                    Ok(done) => done,
                    Err(Failure::Error(error)) => return Err(error),
                    Err(unusable) => unusable.to_string(),
                }
            }
        }))
    }
}

fn saved(agent: &Agent) -> Result<Vec<SessionSummary>, Error> {
    agent.session().store().map_or(Ok(Vec::new()), |store| store.sessions())
}

/// The user's latest sessions in the working directory, except the current one.
fn others(agent: &Agent) -> Result<Vec<SessionSummary>, Error> {
    let own = agent.session().store().map_or(Ok(Vec::new()), |store| store.own_sessions(agent.working_dir()))?;
    Ok(own.into_iter().filter(|session| session.id != agent.session().id()).take(MOST_LISTED).collect())
}

fn list(agent: &Agent) -> Result<String, Error> {
    let row = |(number, session): (usize, SessionSummary)| {
        let updated = session.updated_at.parse::<Timestamp>().unwrap_or_default().to_zoned_datetime(TimeZone::system());
        let about = format!("{}  {}", updated.strftime("%m-%d %H:%M"), excerpt(&session.first_message, 44));
        (format!("{number:2} {}", session.name), about)
    };
    Ok(match two_columns((1..).zip(others(agent)?).map(row)) {
        none if none.is_empty() => "This folder has no other session.".to_owned(),
        rows => rows + "Go on in one with /resume NAME, or its number.",
    })
}

fn describe(agent: &Agent) -> String {
    let (name, count) = (agent.session().name().unwrap_or("in memory"), agent.session().history().len());
    format!("Session {name}: {}, with the agent {}.", messages(count), agent.spec().name)
}
