//! `/diff`, `/context` and `/usage`.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::Duration;

use hookpoint_agent::{
    Agent, AgentContext, Command, CommandReply, Error, Usage, async_trait, register_command, settings,
};
use similar::TextDiff;

use super::two_columns;
use crate::compaction::size::{self, BYTES_PER_TOKEN};
use crate::undo::{Change, Journal, State, state_of};

pub(super) fn recorded(agent: &Agent) -> Result<(Journal, Vec<Change>), Error> {
    let journal =
        Journal::of(agent).ok_or_else(|| Error::Config("there is no user folder to keep changes in".to_owned()))?;
    let changes = journal.changes().map_err(unusable)?;
    Ok((journal, changes))
}

pub(super) fn unusable(error: io::Error) -> Error {
    Error::Store(format!("the record of edits, under undo/ in the user folder: {error}"))
}

pub(super) fn near(agent: &Agent, path: &Path) -> String {
    path.strip_prefix(agent.working_dir()).unwrap_or(path).display().to_string()
}

struct Diff;

register_command!(Diff);

#[async_trait]
impl Command for Diff {
    fn name(&self) -> &str {
        "diff"
    }

    fn description(&self) -> &str {
        "Show how the files that this session has edited have changed"
    }

    async fn run(&self, context: &AgentContext, arguments: &str) -> Result<CommandReply, Error> {
        if !arguments.trim().is_empty() {
            return Err(Error::Config("/diff takes no arguments".to_owned()));
        }
        let agent = context.agent().await;
        let ((journal, changes), mut text) = (recorded(&agent)?, String::new());
        for (path, first) in BTreeMap::from_iter(changes.iter().rev().map(|change| (&change.path, &change.before))) {
            let now = state_of(path).map_err(unusable)?;
            let side =
                |state: &State| if *state == State::Absent { "/dev/null".to_owned() } else { near(&agent, path) };
            if now != *first {
                let old = journal.content(first).map_err(unusable)?;
                let new =
                    if matches!(now, State::File { .. }) { std::fs::read(path).map_err(unusable)? } else { Vec::new() };
                text += &format!("--- {}\n+++ {}\n", side(first), side(&now));
                text += &match [first, &now].iter().any(|it| matches!(it, State::Link(_) | State::Other))
                    || old.contains(&0)
                    || new.contains(&0)
                {
                    true => "[It is a link, binary or too large, and is not shown.]\n".to_owned(),
                    false => {
                        let [old, new] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
                        TextDiff::configure()
                            .timeout(Duration::from_secs(1))
                            .diff_lines(&*old, &*new)
                            .unified_diff()
                            .to_string()
                    }
                };
            }
        }
        Ok(CommandReply::Show(if text.is_empty() {
            "The edit tools have changed nothing in this session.".to_owned()
        } else {
            text
        }))
    }
}

struct Context;

register_command!(Context);

#[async_trait]
impl Command for Context {
    fn name(&self) -> &str {
        "context"
    }

    fn description(&self) -> &str {
        "Show how full the model's context is, and with what"
    }

    async fn run(&self, context: &AgentContext, _: &str) -> Result<CommandReply, Error> {
        let mut agent = context.agent().await;
        let (limit, profile) = (size::context_length(&mut agent)?, agent.spec().scope()?);
        profile.attach(agent.refresh_tools()).await?;
        let prompt = profile.attach(agent.prepare_prompt()).await?;
        let parts = [
            ("system prompt".to_owned(), prompt.system.len()),
            (format!("{} tools", prompt.tools.len()), size::of_tools(&agent)),
            (super::messages(prompt.messages.len()), size::of_messages(&prompt.messages)),
        ];
        let estimate = parts.iter().map(|(_, bytes)| bytes / BYTES_PER_TOKEN).sum();
        let (total, basis) = size::counted(agent.session())?
            .map_or((estimate, "estimated"), |tokens| (tokens, "by the provider's last count"));
        let rows = two_columns(parts.map(|(name, bytes)| (name, format!("about {} tokens", bytes / BYTES_PER_TOKEN))));
        let summary = match settings().compact_at_percent {
            0 => String::new(),
            percent => format!(" Older messages are summarised at {percent}%."),
        };
        Ok(CommandReply::Show(format!(
            "{rows}{total} of {limit} tokens ({}%), {basis}.{summary}",
            total.saturating_mul(100) / limit.max(1)
        )))
    }
}

struct ShowUsage;

register_command!(ShowUsage);

#[async_trait]
impl Command for ShowUsage {
    fn name(&self) -> &str {
        "usage"
    }

    fn description(&self) -> &str {
        "Show the tokens that this session has taken"
    }

    async fn run(&self, context: &AgentContext, _: &str) -> Result<CommandReply, Error> {
        let Usage { input_tokens, cached_tokens, output_tokens, estimated, .. } = context.agent().await.session_usage();
        let remark =
            if estimated { " That is an estimate, since the model's server did not count them all." } else { "" };
        Ok(CommandReply::Show(format!(
            "This session has taken {input_tokens} tokens in, {cached_tokens} of them cached, and {output_tokens} out.{remark}"
        )))
    }
}
