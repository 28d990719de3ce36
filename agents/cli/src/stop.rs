//! Requests to stop.
//!
//! A signal both wakes the runtime and sets a flag. The flag is for the times when the runtime's one
//! thread is blocked, waiting for a plugin or for the store.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use hookpoint_agent::__private::INTERRUPTED;
use hookpoint_agent::Error;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

/// The runtime may hear of a signal a little after the flag is set, and must not count it twice.
const ECHO: Duration = Duration::from_millis(50);

static REQUESTED: Notify = Notify::const_new();

/// From now on a signal is a request to stop, and no longer ends the process by itself.
pub fn listen() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // If this fails, the signal ends the process by itself.
        let _ = signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED));
    }
}

/// Stops the run as a signal would, from any thread.
pub fn request() {
    INTERRUPTED.store(true, SeqCst);
    REQUESTED.notify_waiters();
}

pub fn is_requested() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Forgets the requests so far, and returns whether there was any.
pub fn forget() -> bool {
    INTERRUPTED.swap(false, SeqCst)
}

/// Waits until there has been Ctrl-C, SIGTERM, SIGHUP or a [`request`].
pub async fn requested() {
    tokio::select! {
        // The flag is read last, so that no request falls between reading it and listening.
        biased;
        () = next_request() => {}
        () = async { if !is_requested() { pending().await } } => {}
    }
}

/// Does `work`, but drops it once a stop is [`requested`].
pub async fn unless_requested<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    if is_requested() {
        return Err(Error::Cancelled);
    }
    tokio::select! {
        // Work that has ended has something to show, be it an answer or what could not be saved.
        biased;
        outcome = work => outcome,
        () = requested() => Err(Error::Cancelled),
    }
}

/// Waits for a request other than those so far.
pub async fn requested_anew() {
    if !is_requested() {
        return requested().await;
    }
    tokio::time::sleep(ECHO).await;
    next_request().await;
}

/// After a request to stop, an error is only its consequence, unless it tells what could not be saved.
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
        // Commands run in a session of their own, so a closed terminal would not end them.
        _ = receive(SignalKind::hangup()) => {}
        () = REQUESTED.notified() => {}
    }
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
