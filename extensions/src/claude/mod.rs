//! Claude Code's settings files, and running their command hooks.

mod answer;
mod process;
pub mod settings;
pub mod tools;

use futures::future::join_all;
use hookpoint_agent::{AgentLink, Error};
use serde_json::{Value, json};

pub use self::answer::Answer;
use self::settings::Hook;
use crate::permissions::{Policy, Request};

/// The hooks for one event.
/// They come from the user's settings file, if it is in use, and from the project's trusted settings files.
pub struct Hooks {
    event: &'static str,
    hooks: Vec<Hook>,
    link: AgentLink,
}

impl Hooks {
    /// Finds the hooks for `event`. Returns `None` if there are none.
    pub fn of(event: &'static str) -> Option<Self> {
        let link = AgentLink::current().ok()?;
        let policy = Policy::load(&link.tool_context(), link.plugins().as_deref());
        let trusted = policy.claude_files.iter().filter(|file| file.is_trusted).flat_map(|file| &file.content);
        let hooks = trusted.flat_map(|content| &content.hooks).filter(|hook| hook.event == event);
        let hooks = Vec::from_iter(hooks.cloned());
        (!hooks.is_empty()).then_some(Self { event, hooks, link })
    }

    /// Concurrently runs the hooks whose matcher accepts `subject`.
    /// `fields` holds the input that is specific to the event.
    ///
    /// Returns an error if a hook asks to end the agent's run.
    pub async fn run(
        &self,
        subject: Option<&str>,
        request: Option<&Request<'_>>,
        mut fields: Value,
    ) -> Result<Answer, Error> {
        let (context, here) = (self.link.tool_context(), self.link.context());
        let is_met = |rule: &String| request.is_some_and(|request| request.matches(rule).unwrap_or(true));
        let mut hooks = Vec::<&Hook>::new();
        for hook in self
            .hooks
            .iter()
            .filter(|hook| subject.is_none_or(|it| hook.takes(it)) && hook.condition.as_ref().is_none_or(is_met))
        {
            hooks.extend((!hooks.iter().any(|earlier| earlier.words == hook.words)).then_some(hook));
        }
        let common = json!({
            "session_id": here.session,
            // Hook scripts expect a path that they can open, but we keep no transcript in Claude Code's format.
            "transcript_path": "/dev/null",
            "cwd": here.working_dir,
            "permission_mode": if context.approves_all() { "bypassPermissions" } else { "default" },
            "hook_event_name": self.event,
        });
        common.as_object().into_iter().flatten().for_each(|(name, value)| fields[name] = value.clone());
        here.call_id.into_iter().filter(|_| request.is_some()).for_each(|id| fields["tool_use_id"] = id.into());

        let (input, mut answer) = (format!("{fields}\n"), Answer::default());
        let outputs = join_all(hooks.iter().map(|hook| process::run(hook, &input, &context))).await;
        for (hook, output) in hooks.iter().zip(outputs) {
            for notice in answer.add(self.event, output) {
                self.link.notify(format!("{} hook `{:.60}`: {notice}", self.event, hook.shown()));
            }
        }
        answer.stop.take().map_or(Ok(answer), |reason| Err(Error::Stopped(reason)))
    }

    /// Like [`run`](Self::run), but also passes the hooks' text for the model on as notes.
    pub async fn tell(&self, subject: Option<&str>, fields: Value) -> Result<Answer, Error> {
        let mut answer = self.run(subject, None, fields).await?;
        answer.context.drain(..).try_for_each(|text| self.link.add_note(text))?;
        Ok(answer)
    }
}
