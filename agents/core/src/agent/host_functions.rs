//! The host functions, which plugins can call.

use async_trait::async_trait;
use hookpoint::plugins::{Builder, Function};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{AgentLink, Question};
use crate::model::{Prompt, StreamEvent, StreamSink};
use crate::types::{Error, Message, StopReason};

const MOST_CHOICES: usize = 1_000;

/// A question, and the answers to choose from.
#[derive(Deserialize, JsonSchema)]
struct MultipleChoice {
    question: String,
    choices: Vec<String>,
}

/// A piece of the status line. Each key has a piece of its own.
#[derive(Deserialize, JsonSchema)]
struct StatusPiece {
    key: String,
    text: String,
}

pub(super) fn add_to(builder: Builder) -> Builder {
    let context = Function::new(|(): ()| AgentLink::current().map(|link| link.context()));
    let add_note = Function::new(|text| AgentLink::current()?.add_note(text));
    let notify = Function::new(|text| AgentLink::current().map(|link| link.notify(text)));
    let confirm = Function::new_async(async |question: String| {
        ask(Question::Confirm(&question)).await.map(|answer| answer.map(|answer| answer == "yes"))
    });
    let ask_for_text = Function::new_async(async |question: String| ask(Question::Ask(&question)).await);
    builder
        .add_function("context", context.doc("Where the plugin is being called.").typed())
        .add_function("add_note", add_note.doc("Adds text to the history, for the model's next request.").typed())
        .add_function("notify", notify.doc("Shows the user a notice.").typed())
        .add_function("set_status", Function::new(set_status).doc("Sets a piece of the status line.").typed())
        .add_function("complete", Function::new_async(complete).doc("One answer from the model.").untimed().typed())
        .add_function("confirm", confirm.doc("Asks the user for yes or no.").untimed().typed())
        .add_function("ask", ask_for_text.doc("Asks the user for a line of text.").untimed().typed())
        .add_function("select", Function::new_async(select).doc("Has the user choose.").untimed().typed())
}

fn set_status(StatusPiece { key, text }: StatusPiece) -> Result<(), Error> {
    if let Some(frontend) = AgentLink::current()?.frontend() {
        frontend.set_status(&key, &text);
    }
    Ok(())
}

async fn select(MultipleChoice { question, choices }: MultipleChoice) -> Result<Option<String>, Error> {
    if !(1..=MOST_CHOICES).contains(&choices.len()) {
        return Err(Error::Extension(format!("give from 1 to {MOST_CHOICES} choices")));
    }
    ask(Question::Select(&question, &choices)).await
}

async fn ask(question: Question<'_>) -> Result<Option<String>, Error> {
    Ok(AgentLink::current()?.ask(question).await)
}

/// Asks the model directly. The agent is already borrowed, so this bypasses `call_model` and is not retried.
async fn complete(mut text: String) -> Result<String, Error> {
    struct Unheard;

    #[async_trait]
    impl StreamSink for Unheard {
        async fn send(&mut self, _: StreamEvent) {}
    }

    let link = AgentLink::current()?;
    let model = link.lock().model.clone().ok_or_else(|| Error::Config("no model is configured".to_owned()))?;
    // No extension can guard this request, so the check for a missing guard is made here.
    if let Some(fault) = link.plugins().and_then(|plugins| plugins.load_faults().into_iter().next()) {
        return Err(Error::Config(format!("nothing is sent to a model while a plugin has a fault: {fault}")));
    }
    link.tool_context().secrets().mask(&mut text);
    let prompt = Prompt { messages: vec![Message::user(text)], ..Prompt::default() };
    let turn = model.respond(&prompt, &mut Unheard).await?;
    let (usage, mut linked) = (prompt.usage_of(&turn), link.lock());
    linked.uncounted += usage;
    linked.context.usage += usage;
    match turn.stop {
        StopReason::TokenLimit | StopReason::Filtered => {
            Err(Error::Extension("the model's answer was cut off or refused".to_owned()))
        }
        _ => Ok(turn.text),
    }
}
