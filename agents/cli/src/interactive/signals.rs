//! Ctrl-C, and the signals that mean quit. The handlers stay installed for the whole run, so no signal is missed.

use std::io;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::timeout;

use crate::stop;
use crate::terminal::keyboard;

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    hangup: Signal,
    must_quit: bool,
}

impl Signals {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: signal(SignalKind::hangup())?,
            must_quit: false,
        })
    }

    pub async fn next(&mut self) {
        self.must_quit |= tokio::select! {
            biased;
            _ = self.terminate.recv() => true,
            _ = self.hangup.recv() => true,
            // A closed terminal stays closed, so reporting it again would cut the cleanup short.
            () = keyboard::closed(), if !self.must_quit => true,
            _ = self.interrupt.recv() => false,
        };
    }

    /// Clears a Ctrl-C that has been handled, so that it stops no later work. A request to quit stays in force.
    pub async fn settle(&mut self) {
        if !self.must_quit && stop::forget() {
            // If the signal came while the thread was blocked, the runtime has not seen it yet, so consume it now.
            let _ = timeout(Duration::from_millis(1), self.next()).await;
        }
        if self.must_quit {
            stop::request();
        }
    }

    /// Whether there has been a SIGTERM or SIGHUP, or the terminal has closed.
    pub fn must_quit(&self) -> bool {
        self.must_quit
    }
}
