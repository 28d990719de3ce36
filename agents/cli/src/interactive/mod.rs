//! `hookpoint` at a terminal.

mod calls;
mod editor;
mod framing;
mod markdown;
mod picker;
mod plugins;
mod signals;
mod status;
mod transcript;

use std::io;
use std::sync::Arc;

use hookpoint_agent::{AgentContext, Error, Reply, shutdown, startup};
use tokio::time::sleep;

use self::editor::{Editor, Input};
use self::signals::Signals;
use crate::plugins::Broken;
use crate::setup::Setup;
use crate::stop;
use crate::terminal::keyboard::Mode;
use crate::terminal::line::Line;
use crate::terminal::{self, approval, screen};

pub async fn run(setup: &Setup<'_>) -> Result<(), Error> {
    setup.refuse_faults()?;
    let signals = Signals::new().map_err(unusable)?;
    let context = Arc::new(setup.conversation(setup.agent(Broken::Warn)?)?);
    // What is typed during a turn would be echoed into the spinner's row. It waits for the prompt.
    let _mode = (!terminal::is_dumb()).then(Mode::keys).transpose().map_err(unusable)?;
    let mut chat = Chat { context, signals, transcript: transcript::Shared::default() };
    let _attached = chat.transcript.attach();

    let outcome = chat.converse(setup).await;
    let outcome = if chat.signals.must_quit() { Err(Error::Cancelled) } else { outcome };
    let closed = tokio::select! {
        () = chat.signals.next() => Err(Error::Cancelled),
        closed = async {
            framing::take_leave(chat.context.agent().await.session());
            shutdown(&chat.context).await
        } => closed,
    };
    outcome.and(closed)
}

struct Chat {
    context: Arc<AgentContext>,
    signals: Signals,
    transcript: transcript::Shared,
}

impl Chat {
    async fn converse(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        framing::greet(&*self.context.agent().await);
        tokio::select! {
            biased;
            () = self.signals.next() => return Err(Error::Cancelled),
            started = startup(&self.context) => started?,
        }
        let mut editor = Editor::new(Arc::downgrade(&self.context), &setup.user_dir).await.map_err(unusable)?;

        let (mut agent_name, mut session_id) = (String::new(), String::new());
        self.signals.settle().await;
        while !self.signals.must_quit() {
            let agent = self.context.agent().await;
            approval::enter_session(agent.session().id());
            if std::mem::replace(&mut session_id, agent.session().id().to_owned()) != session_id {
                framing::recap(agent.session());
            }
            if std::mem::replace(&mut agent_name, agent.spec().name.clone()) != agent_name {
                framing::introduce(&agent);
            }
            let heading = framing::heading(&agent);
            drop(agent);

            screen::print(vec![Line::default()]);
            let input = editor.read(&heading, &mut self.signals).await.map_err(unusable)?;
            self.signals.settle().await;
            match input {
                Input::Text(text) if text.trim().is_empty() || self.signals.must_quit() => {}
                Input::Text(text) => {
                    let outcome = self.work_on(text).await;
                    let mut transcript = self.transcript.lock();
                    match outcome {
                        Ok(Reply::Exit) => break,
                        Ok(Reply::Answer(answer)) => transcript.answer(&answer),
                        Ok(Reply::Show(text)) => transcript.reply(&text),
                        Ok(_) => {}
                        Err(_) if self.signals.must_quit() => {}
                        Err(error) => transcript.error(&error),
                    }
                }
                Input::Abandoned { was_empty: true } => framing::hint_at_quitting(),
                Input::Abandoned { was_empty: false } => {}
                Input::End => break,
            }
        }
        Ok(())
    }

    /// Runs a command or a turn, with the spinner turning, until it ends or a signal ends it.
    async fn work_on(&mut self, input: String) -> Result<Reply, Error> {
        self.transcript.lock().begin(&input);
        let context = self.context.clone();
        // In a task of its own, so that an extension's panic ends only this turn.
        let mut work = tokio::spawn(async move { context.submit(input).await });
        let joined = loop {
            tokio::select! {
                biased;
                joined = &mut work => break joined,
                () = self.signals.next() => work.abort(),
                () = sleep(status::FRAME_TIME) => self.transcript.lock().draw(),
            }
        };
        // A cancelled task lets go of the agent once it has ended its commands.
        drop(self.context.agent().await);
        self.transcript.lock().end();
        let outcome = joined.unwrap_or_else(|error| {
            Err(if error.is_panic() { Error::Extension(error.to_string()) } else { Error::Cancelled })
        });
        let outcome = outcome.map_err(stop::blame);
        self.signals.settle().await;
        outcome
    }
}

fn unusable(error: io::Error) -> Error {
    Error::Output(format!("cannot use the terminal: {error}"))
}
