//! The calls that are open on a worker's pipe. `_pipe.py` describes the lines that it carries.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};

use crate::plugins::lock;
use crate::plugins::runtime::LARGEST_ANSWER;
use crate::plugins::runtime::wait::TIME_TO_FINISH;

/// How many bytes a pipe holds on every system.
const CAPACITY: usize = 4000;

pub struct Pipe(Mutex<Calls>);

/// A pipe has no portable way to say that it is full, so a thread does the writing that might block.
struct Outbox {
    pipe: Arc<Mutex<PipeWriter>>,
    for_thread: mpsc::Sender<String>,
}

struct Calls {
    /// `None` once the worker takes no more calls.
    outbox: Option<Outbox>,
    open: BTreeMap<u64, Open>,
    next_number: u64,
    /// Whether a thread is watching the calls that have been given up.
    is_watched: bool,
}

struct Open {
    inbox: UnboundedSender<Message>,
    state: State,
    /// When the call last began to run, and for how long it may.
    running_since: Option<Instant>,
    limit: Duration,
    is_asking: bool,
    /// Since when the worker could have confirmed that the call is cancelled.
    given_up: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Running,
    Suspended,
}

pub enum Message {
    Function(Vec<u8>),
    Answer(Vec<u8>),
    TooLarge,
    Closed { has_begun: bool },
}

impl Pipe {
    pub fn new(to_worker: PipeWriter) -> io::Result<Self> {
        let pipe = Arc::new(Mutex::new(to_worker));
        let (for_thread, lines) = mpsc::channel::<String>();
        let outbox = Some(Outbox { pipe: Arc::clone(&pipe), for_thread });
        let write_all = move || lines.iter().try_for_each(|line| lock(&pipe).write_all(line.as_bytes()));
        thread::Builder::new().name("plugin writer".into()).spawn(write_all)?;
        Ok(Self(Mutex::new(Calls { outbox, open: BTreeMap::new(), next_number: 0, is_watched: false })))
    }

    pub fn is_open(&self) -> bool {
        lock(&self.0).outbox.is_some()
    }

    pub fn close(&self) {
        lock(&self.0).outbox = None;
    }

    /// Sends a request, and returns the call's number and inbox. Returns `None` if the pipe is closed.
    pub fn call(&self, request: &str, limit: Duration, is_nested: bool) -> Option<(u64, UnboundedReceiver<Message>)> {
        let Calls { outbox, open, next_number, .. } = &mut *lock(&self.0);
        let has_begun = open.is_empty();
        let (kind, state) = match (has_begun, is_nested) {
            (true, _) => ("call", State::Running),
            (false, true) => ("nest", State::Waiting),
            (false, false) => ("queue", State::Waiting),
        };
        let number = *next_number;
        let line = line(number, kind, request);
        let Outbox { pipe, for_thread } = outbox.as_ref()?;
        match pipe.try_lock() {
            // With no call open the pipe is empty, so a short line saves waking the thread.
            Ok(mut pipe) if has_begun && line.len() <= CAPACITY => pipe.write_all(line.as_bytes()).ok()?,
            _ => for_thread.send(line).ok()?,
        }
        let (inbox, messages) = unbounded();
        let running_since = has_begun.then(Instant::now);
        open.insert(number, Open { inbox, state, running_since, limit, is_asking: false, given_up: None });
        *next_number += 1;
        Some((number, messages))
    }

    /// Sends the outcome of a host function.
    pub fn reply(&self, number: u64, outcome: &str) {
        lock(&self.0).send(number, "reply", outcome);
    }

    /// Whether the call is waiting while the worker works on another. Its time limit then stands still.
    pub fn is_held_up(&self, number: u64) -> bool {
        let Calls { open, .. } = &*lock(&self.0);
        // A call past its limit is no excuse. Nothing would stop it, if this one is blocking the thread that polls it.
        let is_in_time = |call: &Open| {
            call.running_since.is_some_and(|since| since.elapsed() < call.limit.saturating_add(TIME_TO_FINISH))
        };
        let is_waiting = |call: &Open| call.state == State::Waiting;
        open.get(&number).is_some_and(is_waiting) && open.values().any(|call| !is_waiting(call) && is_in_time(call))
    }

    /// Closes the pipe if only ending the worker would stop the call, and returns whether that is so.
    pub fn close_if_running(&self, number: u64) -> bool {
        let Calls { outbox, open, .. } = &mut *lock(&self.0);
        let is_running = open.get(&number).is_some_and(|call| call.state == State::Running);
        if is_running {
            open.remove(&number);
            *outbox = None;
        }
        is_running
    }

    /// Cancels the call, unless it is over. Returns whether the caller must now begin to [`watch`](Self::watch).
    pub fn give_up(&self, number: u64) -> bool {
        let calls = &mut *lock(&self.0);
        let Some(call) = calls.open.get_mut(&number) else { return false };
        call.given_up = Some(Instant::now());
        calls.send(number, "cancel", "null");
        !std::mem::replace(&mut calls.is_watched, true)
    }

    /// Returns whether the worker has failed to stop a call that was given up, in which case the pipe is now closed.
    /// Returns `None` if that is not known yet.
    pub fn watch(&self) -> Option<bool> {
        let Calls { outbox, open, is_watched, .. } = &mut *lock(&self.0);
        let is_busy = open.values().any(|call| call.state == State::Running || call.is_asking);
        let mut is_stuck = None;
        for Open { state, given_up, .. } in open.values_mut() {
            let Some(since) = given_up else { continue };
            // A worker that does not respond may only be busy with another call.
            if is_busy && *state != State::Running {
                *since = Instant::now();
            }
            is_stuck = is_stuck.max(Some(since.elapsed() > TIME_TO_FINISH));
        }
        match is_stuck {
            Some(false) => return None,
            Some(true) => {
                open.retain(|_, call| call.given_up.is_none());
                *outbox = None;
            }
            None => {}
        }
        *is_watched = false;
        Some(is_stuck.is_some())
    }

    /// Hands each line to the call that waits for it, until the worker closes the pipe.
    pub fn read(&self, from_worker: PipeReader) {
        let mut lines = BufReader::new(from_worker);
        let mut is_whole = true;
        while is_whole {
            let mut line = Vec::new();
            let _ = (&mut lines).take(LARGEST_ANSWER as u64).read_until(b'\n', &mut line);
            is_whole = line.ends_with(b"\n");
            if is_whole || line.len() == LARGEST_ANSWER {
                // Sending wakes the caller, which an executor may run on this thread. So the lock is released first.
                let delivery = lock(&self.0).receive(line, is_whole);
                if let Some((inbox, message)) = delivery {
                    let _ = inbox.unbounded_send(message);
                }
            }
        }
        self.close();
        let open = std::mem::take(&mut lock(&self.0).open);
        for Open { inbox, running_since, .. } in open.into_values() {
            let _ = inbox.unbounded_send(Message::Closed { has_begun: running_since.is_some() });
        }
    }
}

impl Calls {
    fn send(&mut self, number: u64, kind: &str, payload: &str) {
        if let (Some(outbox), Some(call)) = (&self.outbox, self.open.get_mut(&number)) {
            call.is_asking = false;
            call.running_since = call.running_since.map(|_| Instant::now());
            let _ = outbox.for_thread.send(line(number, kind, payload));
        }
    }

    /// Returns the message to deliver, if any. It skips a line of no open call, such as one printed as Python started.
    fn receive(&mut self, mut line: Vec<u8>, is_whole: bool) -> Option<(UnboundedSender<Message>, Message)> {
        let mut fields = line.strip_prefix(b"[")?.splitn(3, |&byte| byte == b',');
        let number = str::from_utf8(fields.next()?).ok()?.parse().ok()?;
        let kind = fields.next()?.to_owned();
        let payload_length = fields.next()?.len();
        let call = self.open.get_mut(&number)?;
        line.drain(..line.len() - payload_length);
        line.truncate(line.len().saturating_sub("]\n".len()));
        match &kind[..] {
            _ if !is_whole => return Some((call.inbox.clone(), Message::TooLarge)),
            b"\"waiting\"" => call.state = State::Waiting,
            b"\"running\"" => (call.state, call.running_since) = (State::Running, Some(Instant::now())),
            b"\"suspended\"" => call.state = State::Suspended,
            b"\"function\"" => {
                call.is_asking = call.given_up.is_none();
                return Some((call.inbox.clone(), Message::Function(line)));
            }
            _ => return Some((self.open.remove(&number)?.inbox, Message::Answer(line))),
        }
        None
    }
}

fn line(number: u64, kind: &str, payload: &str) -> String {
    format!("[{number},\"{kind}\",{}]\n", payload.trim_end())
}
