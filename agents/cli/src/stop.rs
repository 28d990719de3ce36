//! Requests to stop.
//!
//! A signal both wakes the runtime and sets a flag. The flag is for the times when the runtime's one
//! thread is blocked, waiting for a plugin or for the store.

use std::future::pending;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hookpoint_agent::{Error, interrupt_flag};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use crate::terminal;

/// The runtime may see a signal a little after the flag is set. Waiting this long avoids counting one signal twice.
const ECHO: Duration = Duration::from_millis(50);

static REQUESTED: Notify = Notify::const_new();

/// From now on a signal is a request to stop, and no longer ends the process by itself.
pub fn listen() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // If registering fails, the signal keeps its default action and ends the process.
        let _ = signal_hook::flag::register(signal, Arc::clone(interrupt_flag()));
    }
}

/// Stops the run as a signal would, from any thread.
pub fn request() {
    interrupt_flag().store(true, SeqCst);
    REQUESTED.notify_waiters();
}

pub fn is_requested() -> bool {
    interrupt_flag().load(SeqCst)
}

/// Forgets the requests so far, and returns whether there was any.
pub fn forget() -> bool {
    interrupt_flag().swap(false, SeqCst)
}

/// Waits until there has been Ctrl-C, SIGTERM or SIGHUP.
pub async fn requested() {
    tokio::select! {
        // The flag is read after the listeners are set up, so that no request is lost in between.
        biased;
        () = next_request() => {}
        () = async { if !is_requested() { pending().await } } => {}
    }
}

/// Runs `work`, but cancels it as soon as a stop is [`requested`].
pub async fn unless_requested<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    if is_requested() {
        return Err(Error::Cancelled);
    }
    tokio::select! {
        // Prefer finished work, which has something to show: an answer, or an error about what could not be saved.
        biased;
        outcome = work => outcome,
        () = requested() => Err(Error::Cancelled),
    }
}

/// Waits for a new request to stop, ignoring the earlier ones.
pub async fn requested_anew() {
    if !is_requested() {
        return requested().await;
    }
    tokio::time::sleep(ECHO).await;
    next_request().await;
}

/// After a request to stop, turns `error` into `Cancelled`, since the stop caused it.
/// A store error is kept, because it says what could not be saved.
pub fn blame(error: Error) -> Error {
    if is_requested() && !matches!(error, Error::Store(_)) { Error::Cancelled } else { error }
}

async fn next_request() {
    let receive = async |kind| match signal(kind) {
        Ok(mut signals) => signals.recv().await,
        Err(_) => pending().await,
    };
    tokio::select! {
        biased;
        _ = receive(SignalKind::interrupt()) => {}
        _ = receive(SignalKind::terminate()) => {}
        // Shell commands run in their own Unix session, so closing the terminal would not end them.
        _ = receive(SignalKind::hangup()) => {}
        () = REQUESTED.notified() => {}
    }
}

/// Prints the error of `outcome`, if it has one, and returns the exit status that `hookpoint` gives to it.
pub fn exit(outcome: Result<(), Error>) -> ExitCode {
    let outcome = outcome.map_err(blame);
    if let Err(error) = &outcome {
        terminal::print_error(&error.to_string());
    }
    ExitCode::from(exit_status(&outcome))
}

pub fn exit_status(outcome: &Result<(), Error>) -> u8 {
    match outcome {
        Ok(()) => 0,
        Err(_) if is_requested() => 130,
        Err(Error::Config(_)) => 2,
        Err(Error::LoopLimit(_) | Error::Stopped(_)) => 3,
        Err(Error::Cancelled) => 130,
        Err(_) => 1,
    }
}
