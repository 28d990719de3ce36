//! `hookpoint -p`.

use std::io::{self, BufRead, IsTerminal, Read};
use std::time::Duration;

use hookpoint_agent::{Error, Reply, shutdown, startup};
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::events::Printer;
use crate::plugins::Broken;
use crate::setup::Setup;
use crate::{refusals, stop, tasks, terminal};

const LARGEST_INPUT: u64 = 16 << 20;
const SILENCE_BEFORE_NOTICE: Duration = Duration::from_secs(2);

pub async fn run(setup: &Setup<'_>, prompt: &str) -> Result<(), Error> {
    setup.refuse_faults()?;
    let task = setup.args.run_of_task.as_deref();
    // This comes before the plugins load, so that the scheduler can stop a run whose plugin hangs while loading.
    let of_task = task.map(|_| tasks::receive_prompt()).transpose()?;
    let agent = setup.agent(Broken::Refuse)?;
    let (mut input, mut data) = match of_task {
        Some(input) => (input, String::new()),
        None => (prompt.to_owned(), stop::unless_requested(piped_input()).await?),
    };
    if input.trim().is_empty() && data.is_empty() {
        return Err(Error::Config("the prompt is empty: pass -p TEXT, or run this at a terminal".to_owned()));
    }
    let context = setup.conversation(agent)?;
    if let Some(task) = task {
        let mut agent = context.agent().await;
        tasks::mark_session(agent.session_mut(), task)?;
        let stored = agent.session().store().map(|store| store.task(task)).transpose()?.flatten();
        if stored.is_some_and(|task| task.spec.by_model) {
            data = std::mem::take(&mut input);
        }
    }
    // A task's run reports its refused calls to the scheduler instead.
    let _noted = task.is_none().then(refusals::note);
    let printer = Printer::attach(setup.args.json, context.agent().await.session())?;

    let outcome = match stop::unless_requested(startup(&context)).await {
        Ok(()) => stop::unless_requested(context.submit_with_data(input, &data)).await,
        Err(error) => Err(error),
    };
    // Both arms wait for the agent's lock. A cancelled task releases it only after ending its shell commands.
    let printed = match outcome {
        Ok(Reply::Answer(answer) | Reply::Show(answer)) => printer.answer(&*context.agent().await, &answer),
        other => {
            drop(context.agent().await);
            other.map(drop)
        }
    };
    refusals::print();
    let closed = tokio::select! {
        () = stop::requested_anew() => Err(Error::Cancelled),
        closed = shutdown(&context) => closed,
    };
    printed.and(closed).and(if stop::is_requested() { Err(Error::Cancelled) } else { Ok(()) })
}

/// Reads the piped input, if any. Prints a notice if the pipe stays silent, since a parent process may leave a pipe
/// open without writing to it, and the run would then seem to hang.
async fn piped_input() -> Result<String, Error> {
    let (began, has_begun) = oneshot::channel();
    let read = spawn_blocking(move || read_piped_input(began));
    if timeout(SILENCE_BEFORE_NOTICE, has_begun).await.is_err() {
        terminal::print_aside(
            "waiting for standard input, which is open but silent; if there is none, add `< /dev/null`",
        );
    }
    read.await.expect("it does not panic")
}

fn read_piped_input(began: oneshot::Sender<()>) -> Result<String, Error> {
    let (mut stdin, mut piped) = (io::stdin().lock(), Vec::new());
    if !stdin.is_terminal() {
        // Wait for the first input, and signal that by dropping `began`. A read error will recur below.
        drop((stdin.fill_buf().map(drop), began));
        let read = stdin.take(LARGEST_INPUT + 1).read_to_end(&mut piped);
        if read.map_err(|error| Error::Config(format!("cannot read the piped input: {error}")))? as u64 > LARGEST_INPUT
        {
            return Err(Error::Config("the piped input is larger than 16 MiB".to_owned()));
        }
    }
    let (piped, ..) = encoding_rs::UTF_8.decode(&piped);
    Ok(if piped.trim().is_empty() { String::new() } else { piped.into_owned() })
}
