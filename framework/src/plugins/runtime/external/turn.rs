//! A plugin's processes work on one call at a time: the call that has the turn.
//!
//! A call gives up its turn once an `async def` has suspended. While a call waits for a host function, another call may
//! take the turn from it, since that function may be waiting for the other call.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::plugins::functions::Outcome;
use crate::plugins::lock;
use crate::plugins::runtime::wait::{Deadline, SLICE, Wait};

/// How long a call may wait for a host function before an unrelated call takes its turn. Most functions return sooner,
/// so their callers are not interleaved with other calls.
const PATIENCE: Duration = Duration::from_millis(100);
/// How many calls may go on without the turn. Each has a thread and a socket.
const MOST_OVERLAPPING: usize = 128;

/// The lock that decides which call has the turn. Each holder is identified by a ticket.
#[derive(Default)]
pub struct Line {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    holder: Option<Holder>,
    tickets: u64,
    overlapping: usize,
}

struct Holder {
    ticket: u64,
    /// When the holder called the host function that it is now waiting for.
    waits_since: Option<Instant>,
}

/// The thread or task that made a call, as seen from the thread that serves the call.
pub trait Caller {
    /// Runs a host function on the caller's thread or task.
    fn run_function(&mut self, name: String, argument: Value, wait: &mut Wait, deadline: &mut Deadline) -> Outcome;

    /// Signals that another call may now begin.
    fn make_way(&mut self) {}
}

pub struct Turn<'a> {
    line: Arc<Line>,
    caller: &'a mut dyn Caller,
    pub wait: Wait,
    /// `None` while the call overlaps with other calls.
    ticket: Option<u64>,
    /// Whether a call that waits for the host may depend on this one.
    pub is_urgent: bool,
}

impl Line {
    /// Waits for the turn. Returns a ticket, and whether the turn was taken from another call.
    fn take(&self, is_urgent: bool) -> (u64, bool) {
        let mut state = lock(&self.state);
        let gives_way =
            |holder: &Holder| holder.waits_since.is_some_and(|since| is_urgent || since.elapsed() >= PATIENCE);
        while !state.holder.as_ref().is_none_or(gives_way) {
            state = self.freed.wait_timeout(state, SLICE).unwrap_or_else(PoisonError::into_inner).0;
        }
        state.tickets += 1;
        let ticket = state.tickets;
        (ticket, state.holder.replace(Holder { ticket, waits_since: None }).is_some())
    }

    /// Records since when the holder has been waiting for the host. Returns whether `ticket` still has the turn.
    fn mark(&self, ticket: u64, waits_since: Option<Instant>) -> bool {
        let mut state = lock(&self.state);
        state.holder.as_mut().filter(|holder| holder.ticket == ticket).map(|it| it.waits_since = waits_since).is_some()
    }

    fn free(&self, ticket: u64) {
        lock(&self.state).holder.take_if(|holder| holder.ticket == ticket);
        self.freed.notify_one();
    }
}

impl<'a> Turn<'a> {
    /// Waits for the turn. A nested call is one that a host function makes.
    pub fn take(line: &Arc<Line>, caller: &'a mut dyn Caller, wait: Wait, is_nested: bool) -> Self {
        let (ticket, was_taken) = line.take(is_nested);
        Self { line: Arc::clone(line), caller, wait, ticket: Some(ticket), is_urgent: is_nested || was_taken }
    }

    /// Gives up the turn and continues alongside later calls, unless too many calls already overlap.
    pub fn overlap(&mut self) {
        let mut state = lock(&self.line.state);
        let Some(ticket) = self.ticket.take_if(|_| state.overlapping < MOST_OVERLAPPING) else { return };
        state.overlapping += 1;
        drop(state);
        self.line.free(ticket);
        self.caller.make_way();
    }

    /// Undoes [`overlap`](Self::overlap), once the call that has the turn is over.
    pub fn take_back(&mut self) {
        if self.ticket.is_none() {
            self.ticket = Some(self.line.take(true).0);
            lock(&self.line.state).overlapping -= 1;
        }
    }

    /// Runs a host function. If another call takes the turn meanwhile, the wait to get it back extends `deadline`.
    pub fn run_function(&mut self, name: String, argument: Value, deadline: &mut Deadline) -> Outcome {
        if let Some(ticket) = self.ticket {
            self.line.mark(ticket, Some(Instant::now()));
        }
        self.caller.make_way();
        let outcome = self.caller.run_function(name, argument, &mut self.wait, deadline);
        if let Some(ticket) = self.ticket.as_mut().filter(|ticket| !self.line.mark(**ticket, None)) {
            *ticket = deadline.pause_for(|| self.line.take(true).0);
        }
        outcome
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        match self.ticket {
            Some(ticket) => self.line.free(ticket),
            None => lock(&self.line.state).overlapping -= 1,
        }
    }
}
