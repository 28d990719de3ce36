//! Waiting for a plugin, and giving up when the answer is no longer wanted.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use futures_timer::Delay;
use serde_json::Value;

use crate::plugins::functions::{self, Called, Outcome};
use crate::plugins::host::Host;

/// The longest that any wait blocks before it checks whether to give up.
pub const SLICE: Duration = Duration::from_millis(20);
/// How long an abandoned or interrupted call may continue. Most finish by themselves, so their worker keeps its state.
pub const TIME_TO_FINISH: Duration = Duration::from_millis(250);
/// The time limit of a call that an interrupted host makes in order to clean up.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(2);

/// Why a plugin gave no answer.
pub struct Failure {
    pub kind: FailureKind,
    /// The reason, worded to follow the extension's name.
    pub cause: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FailureKind {
    Interrupted,
    TooSlow,
    Broken,
}

impl Failure {
    pub fn interrupted() -> Self {
        Self { kind: FailureKind::Interrupted, cause: "was interrupted".to_owned() }
    }

    pub fn reworded(self, reword: impl FnOnce(String) -> String) -> Self {
        Self { kind: self.kind, cause: reword(self.cause) }
    }
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self { kind: FailureKind::Broken, cause }
    }
}

/// The time limit of one step, such as loading or answering.
#[derive(Clone, Copy)]
pub struct Deadline {
    began: Instant,
    limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self { began: Instant::now(), limit }
    }

    /// Runs `wait` without counting its time, for a delay that is not the plugin's doing.
    #[cfg(any(feature = "luau", feature = "wasm"))]
    pub fn pause_for<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        let paused = Instant::now();
        let output = wait();
        self.excuse(paused);
        output
    }

    /// Leaves the time since `paused` out of the count.
    pub fn excuse(&mut self, paused: Instant) {
        self.began += paused.elapsed();
    }

    /// A deadline that never passes.
    pub fn never() -> Self {
        Self::after(Duration::MAX)
    }
}

/// Decides when to stop waiting for one call. It is created at the moment that the host makes the call.
pub struct Wait {
    host: Arc<Host>,
    /// The call's future, if it has one, keeps this alive.
    future: Option<Weak<()>>,
    /// Set once the answer is no longer wanted.
    give_up_at: Option<Instant>,
    /// Whether a host function makes the call, so that a plugin may be waiting for it.
    pub is_nested: bool,
    pub is_blocking: bool,
}

impl Wait {
    pub fn new(host: &Arc<Host>) -> Self {
        let give_up_at = host.is_interrupted().then(|| Instant::now() + TIME_TO_CLEAN_UP);
        Self { host: Arc::clone(host), future: None, give_up_at, is_nested: functions::is_running(), is_blocking: true }
    }

    /// For the call of an async point, whose thread is free to do what an `untimed` function waits for.
    pub fn without_blocking(self) -> Self {
        Self { is_blocking: false, ..self }
    }

    /// Treats the call as abandoned once `future` is dropped.
    pub fn while_alive(self, future: &Arc<()>) -> Self {
        Self { future: Some(Arc::downgrade(future)), ..self }
    }

    fn is_abandoned(&self) -> bool {
        self.future.as_ref().is_some_and(|future| future.strong_count() == 0)
    }

    /// Runs one of the host's functions on this thread, even an async one.
    #[cfg(feature = "luau")]
    pub fn run_function(&mut self, name: &str, argument: Value, mut deadline: Deadline) -> Result<Outcome, Failure> {
        block_on(self.function(name, argument, &mut deadline))
    }

    /// Runs one of the host's functions, until it is time to give up.
    pub async fn function(&mut self, name: &str, argument: Value, deadline: &mut Deadline) -> Result<Outcome, Failure> {
        let waiting = match self.host.options.functions.call(name, argument) {
            Called::Done(outcome) => return Ok(outcome),
            Called::Waits(waiting) => waiting,
        };
        let began = Instant::now();
        let is_untimed = waiting.is_untimed && !self.is_blocking;
        let limit = if is_untimed { Deadline::never() } else { *deadline };
        let outcome = self.until(limit, waiting).await;
        if is_untimed {
            deadline.excuse(began);
        }
        outcome
    }

    pub async fn until<T>(&mut self, deadline: Deadline, future: impl Future<Output = T>) -> Result<T, Failure> {
        let mut future = pin!(future);
        poll_fn(|cx| {
            if let Poll::Ready(output) = future.as_mut().poll(cx) {
                Poll::Ready(Ok(output))
            } else {
                self.go_on(deadline)
            }
        })
        .await
    }

    /// Is pending, unless it is time to give up. Only [`block_on`] and [`ticking`] poll again when that time comes.
    pub fn go_on<T>(&mut self, deadline: Deadline) -> Poll<Result<T, Failure>> {
        self.slice(deadline).map_or_else(|failure| Poll::Ready(Err(failure)), |_| Poll::Pending)
    }

    /// Fails if it is too late to hand the plugin any work.
    pub fn may_begin(&mut self) -> Result<(), Failure> {
        if self.is_abandoned() || self.is_over() { Err(Failure::interrupted()) } else { Ok(()) }
    }

    /// Returns how long to block before checking again, which is never zero. Fails if it is time to give up.
    pub fn slice(&mut self, Deadline { began, limit }: Deadline) -> Result<Duration, Failure> {
        match limit.saturating_sub(began.elapsed()) {
            _ if self.is_over() => Err(Failure::interrupted()),
            Duration::ZERO => Err(Failure { kind: FailureKind::TooSlow, cause: format!("took longer than {limit:?}") }),
            left => Ok(left.min(SLICE)),
        }
    }

    fn is_over(&mut self) -> bool {
        let (now, is_abandoned) = (Instant::now(), self.is_abandoned());
        let soon = now + TIME_TO_FINISH;
        self.give_up_at = match self.give_up_at {
            Some(earlier) if is_abandoned => Some(earlier.min(soon)),
            earlier if is_abandoned || self.host.is_interrupted() => earlier.or(Some(soon)),
            _ => None,
        };
        self.give_up_at.is_some_and(|moment| now >= moment)
    }
}

/// Runs a future on this thread, and polls it at least once in every [`SLICE`].
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park_timeout(SLICE),
        }
    }
}

/// Awaits a future on any executor, and polls it at least once in every [`SLICE`].
pub async fn ticking<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    let mut tick = Delay::new(SLICE);
    poll_fn(|cx| {
        while Pin::new(&mut tick).poll(cx).is_ready() {
            tick.reset(SLICE);
        }
        future.as_mut().poll(cx)
    })
    .await
}
