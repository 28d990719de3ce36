//! Ctrl-C, and being told to quit. The handlers stay for the whole run, so none is missed.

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
            // Once it is known, this would cut short the cleaning up.
            () = keyboard::closed(), if !self.must_quit => true,
            _ = self.interrupt.recv() => false,
        };
    }

    /// Puts a Ctrl-C behind us, so that it stops nothing more. Being told to quit stays in force.
    pub async fn settle(&mut self) {
        if !self.must_quit && stop::forget() {
            // If the signal came while the thread was blocked, the runtime has yet to hear of it.
            let _ = timeout(Duration::from_millis(1), self.next()).await;
        }
        if self.must_quit {
            stop::request();
        }
    }

    /// Whether any so far was more than a Ctrl-C.
    pub fn must_quit(&self) -> bool {
        self.must_quit
    }
}
