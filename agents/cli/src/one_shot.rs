//! `hookpoint -p`.

use std::io::{self, IsTerminal, Read};

use hookpoint_agent::{Error, Reply, shutdown, startup};

use crate::events::Printer;
use crate::plugins::Broken;
use crate::setup::Setup;
use crate::{stop, tasks};

const LARGEST_INPUT: u64 = 16 << 20;

pub async fn run(setup: &Setup<'_>, prompt: &str) -> Result<(), Error> {
    setup.refuse_faults()?;
    let agent = setup.agent(Broken::Refuse)?;
    let task = setup.args.run_of_task.as_deref();
    let input = if task.is_some() { tasks::receive_prompt()? } else { with_piped_input(prompt)? };
    let context = setup.conversation(agent)?;
    if let Some(task) = task {
        tasks::mark_session(context.agent().await.session_mut(), task)?;
    }
    let printer = Printer::attach(setup.args.json, context.agent().await.session())?;

    let outcome = tokio::select! {
        // Polled first, so that the handlers are in place before any work starts.
        biased;
        () = stop::requested() => Err(Error::Cancelled),
        outcome = async { startup(&context).await?; context.submit(input).await } => outcome,
    };
    // A cancelled task lets go of the agent once it has ended its commands.
    let printed = match outcome {
        Ok(Reply::Answer(answer) | Reply::Show(answer)) => printer.answer(&*context.agent().await, &answer),
        other => {
            drop(context.agent().await);
            other.map(drop)
        }
    };
    let closed = tokio::select! {
        () = stop::requested() => Err(Error::Cancelled),
        closed = shutdown(&context) => closed,
    };
    printed.and(closed)
}

fn with_piped_input(prompt: &str) -> Result<String, Error> {
    let (stdin, mut piped) = (io::stdin(), Vec::new());
    if !stdin.is_terminal() {
        let read = stdin.take(LARGEST_INPUT + 1).read_to_end(&mut piped);
        if read.map_err(|error| Error::Config(format!("cannot read the piped input: {error}")))? as u64 > LARGEST_INPUT
        {
            return Err(Error::Config("the piped input is larger than 16 MiB".to_owned()));
        }
    }
    let (piped, ..) = encoding_rs::UTF_8.decode(&piped);
    match (prompt.trim().is_empty(), piped.trim().is_empty()) {
        (true, true) => Err(Error::Config("the prompt is empty: pass -p TEXT, or run this at a terminal".to_owned())),
        (false, true) => Ok(prompt.to_owned()),
        // The line end in front keeps piped text from being taken for a command.
        (true, false) => Ok(format!("\n{piped}")),
        (false, false) => Ok(format!("{prompt}\n\n{piped}")),
    }
}
