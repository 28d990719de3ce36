//! Requests to stop.

use std::future::pending;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

static REQUESTED: Notify = Notify::const_new();

/// Stops the run as a signal would, from any thread.
pub fn request() {
    REQUESTED.notify_one();
}

/// Waits for Ctrl-C, SIGTERM, SIGHUP or a [`request`].
pub async fn requested() {
    let receive = async |kind| match signal(kind) {
        Ok(mut signals) => signals.recv().await,
        // The signal then ends the process by itself.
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
