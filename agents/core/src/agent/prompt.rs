use std::mem;
use std::sync::PoisonError;

use hookpoint::extensible;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::Value;

use super::Agent;
use crate::model::Prompt;
use crate::types::{Error, Message};

/// How many steps a template may take. There is a limit because a template may come from a project.
const TEMPLATE_FUEL: u64 = 1_000_000;

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Assembles what the model is sent next: system prompt, history and tools.
    ///
    /// Extend its end to change one request and leave the history as it is.
    #[extensible]
    pub async fn prepare_prompt(&self) -> Result<Prompt, Error> {
        Ok(Prompt {
            system: self.system_prompt(Vec::new()).await?.join("\n\n"),
            messages: self.copy_history(),
            tools: self.tools.specs().cloned().collect(),
            options: self.spec.model_options.clone(),
            ..Prompt::default()
        })
    }

    /// Copies the history for a prompt. It reuses the last prompt's messages as far as they still match, so that only
    /// the rest are cloned.
    fn copy_history(&self) -> Vec<Message> {
        let Prompt { mut messages, fingerprints, .. } =
            mem::take(&mut *self.last_prompt.lock().unwrap_or_else(PoisonError::into_inner));
        let (history, spare) = (self.session.to_send(), fingerprints.0.unwrap_or_default());
        messages.truncate(history.clone().zip(spare).take_while(|((wanted, _), spare)| wanted == spare).count());
        messages.extend(history.skip(messages.len()).map(|(_, message)| message.clone()));
        messages
    }

    /// Collects the sections of the system prompt. The agent has none of its own.
    ///
    /// Extend its start to push a section onto `sections`, and its end to edit the finished list. Providers cache the
    /// unchanged start of a prompt, so give the extension a high number if its section changes often.
    #[extensible]
    pub async fn system_prompt(&self, sections: Vec<String>) -> Result<Vec<String>, Error> {
        Ok(sections)
    }

    /// Renders `template`, the Jinja text of the prompt file `file_name`, with `variables`.
    ///
    /// Extend its start to swap in another template for a file name.
    #[extensible]
    pub fn read_prompt(&self, file_name: &str, template: &str, variables: &Value) -> Result<String, Error> {
        let mut jinja = Environment::new();
        jinja.set_undefined_behavior(UndefinedBehavior::Strict);
        jinja.set_fuel(Some(TEMPLATE_FUEL));
        jinja
            .render_named_str(file_name, template, variables)
            .map_err(|error| Error::Config(format!("cannot render a prompt: {error}")))
    }
}
