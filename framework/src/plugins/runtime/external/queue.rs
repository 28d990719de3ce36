//! Waiting for a plugin's process. A sync point waits on the caller's thread, and an async point on a helper thread.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::task::{Context, Poll, Waker};
use std::thread::{self, JoinHandle};

use serde_json::Value;

use super::turn::{Caller, Line, Turn};
use crate::plugins::functions::{self, Called, Outcome, Waiting};
use crate::plugins::host::Host;
use crate::plugins::lock;
use crate::plugins::runtime::wait::{Deadline, Wait};
use crate::plugins::runtime::{LaterReply, Reply};

/// One queued call. Its argument is a function that it calls once the next job may begin.
type Job = Box<dyn FnOnce(&mut dyn FnMut()) + Send>;
type Threads = Arc<Mutex<Vec<JoinHandle<()>>>>;

/// The scheduler of the calls to one plugin's processes. Dropping it waits until no call is under way.
pub struct Turns {
    host: Arc<Host>,
    line: Arc<Line>,
    /// The calls of async points, in the order in which they were made.
    queue: OnceLock<mpsc::Sender<Job>>,
    threads: Threads,
}

impl Turns {
    pub fn new(host: &Arc<Host>) -> Self {
        Self { host: Arc::clone(host), line: Arc::default(), queue: OnceLock::new(), threads: Arc::default() }
    }

    /// Waits for the turn, and does `work` on this thread.
    pub fn now<T>(&self, work: impl FnOnce(&mut Turn<'_>) -> T) -> T {
        work(&mut Turn::take(&self.line, &mut ThisThread, Wait::new(&self.host), functions::is_running()))
    }

    /// Does `work` on another thread. The host functions that it needs run in the future that is returned.
    pub fn later(&self, work: impl FnOnce(&mut Turn<'_>) -> Reply + Send + 'static) -> LaterReply {
        let (mailbox, is_wanted) = (Arc::<Mutex<Mailbox>>::default(), Arc::new(()));
        let wait = Wait::new(&self.host).while_alive(&is_wanted);
        let (line, sender, is_nested) = (Arc::clone(&self.line), Sender(Arc::clone(&mailbox)), functions::is_running());
        let job: Job = Box::new(move |make_way| {
            let reply = work(&mut Turn::take(&line, &mut Task { sender: &sender, make_way }, wait, is_nested));
            sender.send(Letter::Reply(reply));
        });
        if is_nested {
            // A nested call must not queue behind calls that are waiting for the call that made it.
            spawn(&self.threads, move || job(&mut || ()));
        } else {
            let queue = self.queue.get_or_init(|| {
                let (sender, jobs) = mpsc::channel();
                serve(Arc::new(Mutex::new(jobs)), &self.threads);
                sender
            });
            // If no thread receives the job, it is dropped, which closes the mailbox and wakes its future.
            let _ = queue.send(job);
        }
        let mut receiver = Receiver { _is_wanted: is_wanted, host: Arc::clone(&self.host), mailbox, running: None };
        Box::pin(poll_fn(move |cx| receiver.poll(cx)))
    }
}

/// Starts a thread that runs jobs until one of them lets the next begin early. A new thread then takes over the queue.
fn serve(jobs: Arc<Mutex<mpsc::Receiver<Job>>>, threads: &Threads) {
    let others = Arc::clone(threads);
    spawn(threads, move || {
        let mut jobs = Some(jobs);
        while let Some(job) = jobs.as_ref().and_then(|jobs| lock(jobs).recv().ok()) {
            job(&mut || jobs.take().into_iter().for_each(|jobs| serve(jobs, &others)));
        }
    });
}

fn spawn(threads: &Threads, work: impl FnOnce() + Send + 'static) {
    let mut threads = lock(threads);
    threads.retain(|thread| !thread.is_finished());
    threads.extend(thread::Builder::new().name("plugin call".into()).spawn(work));
}

impl Drop for Turns {
    fn drop(&mut self) {
        self.queue.take();
        // Only abandoned calls are left, so this wait is brief. Without it the host could exit while the plugin is
        // still working.
        while let Some(thread) = { lock(&self.threads).pop() } {
            // An executor may run the caller on the thread that woke it, and a thread cannot wait for itself.
            if thread.thread().id() != thread::current().id() {
                let _ = thread.join();
            }
        }
    }
}

struct ThisThread;

impl Caller for ThisThread {
    fn run_function(&mut self, name: String, argument: Value, wait: &mut Wait, deadline: &mut Deadline) -> Outcome {
        wait.run_function(&name, argument, *deadline)
            .unwrap_or_else(|failure| Err(format!("the call {}", failure.cause)))
    }
}

struct Task<'a> {
    sender: &'a Sender,
    make_way: &'a mut dyn FnMut(),
}

impl Caller for Task<'_> {
    fn run_function(&mut self, name: String, argument: Value, wait: &mut Wait, deadline: &mut Deadline) -> Outcome {
        let ((outcome_to, outcome), is_untimed) = (mpsc::channel(), wait.is_untimed(&name));
        self.sender.send(Letter::Run { name, argument, outcome_to });
        let mut receive = |deadline| loop {
            let slice = wait.slice(deadline).map_err(|failure| format!("the call {}", failure.cause))?;
            match outcome.recv_timeout(slice) {
                Ok(outcome) => return outcome,
                Err(mpsc::RecvTimeoutError::Timeout) if !wait.is_abandoned() => {}
                Err(_) => return Err("the call was cancelled".to_owned()),
            }
        };
        if is_untimed { deadline.pause_for(|| receive(Deadline::never())) } else { receive(*deadline) }
    }

    fn make_way(&mut self) {
        (self.make_way)();
    }
}

/// A message from a call's thread to its future. A new letter replaces an unread one.
#[derive(Default)]
struct Mailbox {
    letter: Option<Letter>,
    is_closed: bool,
    waker: Option<Waker>,
}

enum Letter {
    Run { name: String, argument: Value, outcome_to: mpsc::Sender<Outcome> },
    Reply(Reply),
}

struct Sender(Arc<Mutex<Mailbox>>);

impl Sender {
    fn send(&self, letter: Letter) {
        self.change(|mailbox| mailbox.letter = Some(letter));
    }

    fn change(&self, change: impl FnOnce(&mut Mailbox)) {
        let mut mailbox = lock(&self.0);
        change(&mut mailbox);
        let waker = mailbox.waker.take();
        drop(mailbox);
        waker.into_iter().for_each(Waker::wake);
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.change(|mailbox| mailbox.is_closed = true);
    }
}

struct Receiver {
    _is_wanted: Arc<()>,
    host: Arc<Host>,
    mailbox: Arc<Mutex<Mailbox>>,
    /// The async host function that the plugin waits for.
    running: Option<(Waiting, mpsc::Sender<Outcome>)>,
}

impl Receiver {
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Reply> {
        let mut mailbox = lock(&self.mailbox);
        mailbox.waker = Some(cx.waker().clone());
        let (letter, is_closed) = (mailbox.letter.take(), mailbox.is_closed);
        drop(mailbox);
        match letter {
            Some(Letter::Reply(reply)) => return Poll::Ready(reply),
            _ if is_closed => return Poll::Ready(Err("was never called".to_owned().into())),
            Some(Letter::Run { name, argument, outcome_to }) => match self.host.options.functions.call(&name, argument)
            {
                Called::Done(outcome) => drop(outcome_to.send(outcome)),
                Called::Waits(waiting) => self.running = Some((waiting, outcome_to)),
            },
            None => {}
        }
        if let Some((waiting, outcome_to)) = &mut self.running
            && let Poll::Ready(outcome) = Pin::new(waiting).poll(cx)
        {
            let _ = outcome_to.send(outcome);
            self.running = None;
        }
        Poll::Pending
    }
}
