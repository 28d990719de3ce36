//! Waiting for a plugin, and giving up when the answer is no longer wanted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::builder::Host;

/// The longest that anything blocks before it looks whether to give up.
const SLICE: Duration = Duration::from_millis(20);
/// How long an unwanted call may go on. Most end by themselves, and their worker keeps its state.
const TIME_TO_FINISH: Duration = Duration::from_millis(250);
/// How long a call may take that an interrupted host makes in order to clean up.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(2);

/// Why a plugin gave no answer.
pub(super) struct Failure {
    pub kind: FailureKind,
    /// Words that follow the extension's name.
    pub cause: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FailureKind {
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
pub(super) struct Deadline {
    began: Instant,
    limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self { began: Instant::now(), limit }
    }
}

/// One call's wait, from the moment that the host makes the call.
pub(super) struct Wait {
    host: Arc<Host>,
    /// Says whether the caller has dropped the call's future.
    is_abandoned: Box<dyn Fn() -> bool + Send>,
    /// Set once the answer is no longer wanted.
    give_up_at: Option<Instant>,
}

impl Wait {
    pub fn new(host: &Arc<Host>, is_abandoned: impl Fn() -> bool + Send + 'static) -> Self {
        let give_up_at = host.is_interrupted().then(|| Instant::now() + TIME_TO_CLEAN_UP);
        Self { host: Arc::clone(host), is_abandoned: Box::new(is_abandoned), give_up_at }
    }

    /// Fails if it is too late to hand the plugin any work.
    pub fn may_begin(&mut self) -> Result<(), Failure> {
        if (self.is_abandoned)() || self.is_over() { Err(Failure::interrupted()) } else { Ok(()) }
    }

    /// How long to block before asking again. It is never zero.
    pub fn slice(&mut self, Deadline { began, limit }: Deadline) -> Result<Duration, Failure> {
        match limit.saturating_sub(began.elapsed()) {
            _ if self.is_over() => Err(Failure::interrupted()),
            Duration::ZERO => Err(Failure { kind: FailureKind::TooSlow, cause: format!("took longer than {limit:?}") }),
            left => Ok(left.min(SLICE)),
        }
    }

    fn is_over(&mut self) -> bool {
        let (now, is_abandoned) = (Instant::now(), (self.is_abandoned)());
        let soon = now + TIME_TO_FINISH;
        self.give_up_at = match self.give_up_at {
            Some(earlier) if is_abandoned => Some(earlier.min(soon)),
            earlier if is_abandoned || self.host.is_interrupted() => earlier.or(Some(soon)),
            _ => None,
        };
        self.give_up_at.is_some_and(|moment| now >= moment)
    }
}
