//! One call of a plugin's extension: the request, the answer, and what becomes of a failure.

use std::future::ready;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_channel::oneshot;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::builder::{Host, Target};
use super::observer::Record;
use super::runner::{Callee, Runner};
use super::wait::{Failure, FailureKind, Wait};
use super::{NoticeKind, lock};
use crate::chain::Entry;
use crate::dynamic::handler::{Answer, Changes, Fault, LaterAnswer, Responder};
use crate::dynamic::values::Values;
use crate::{Call, ExtensionError, ExtensionInfo, Phase};

pub(super) enum How {
    Python { runner: Arc<Runner>, id: usize, limit: Duration, wants_call: bool },
    Executable { runner: Arc<Runner>, path: String },
    NotLoaded(String),
}

fn parse(answer: &[u8], is_worker: bool) -> Answer {
    let mut changes = Changes::default();
    if answer.trim_ascii().is_empty() {
        return Ok(changes);
    }
    let nonsense = || {
        let start = String::from_utf8_lossy(&answer[..answer.len().min(80)]);
        Fault::Broken(format!(
            r#"printed {:?}, which is none of {{"set": {{…}}}}, {{"return": …}} and {{"fail": "…"}}"#,
            start.trim()
        ))
    };
    let Ok(Value::Object(fields)) = serde_json::from_slice(answer) else { return Err(nonsense()) };
    for field in fields {
        match (field.0.as_str(), field.1) {
            ("set", Value::Object(arguments)) => changes.arguments = arguments.into_iter().collect(),
            ("return", result) => changes.result = Some(result),
            ("fail", Value::String(message)) => return Err(Fault::Refused(ExtensionError::new(message))),
            ("broken", Value::String(cause)) if is_worker => return Err(Fault::Broken(cause)),
            _ => return Err(nonsense()),
        }
    }
    Ok(changes)
}

/// The state is shared with the futures of its calls.
pub(super) struct Extension(Arc<State>);

struct State {
    host: Arc<Host>,
    plugin: String,
    /// How messages name it.
    described: String,
    phase: Phase,
    is_guard: bool,
    how: How,
    /// `None` where the point can fail. Any extension there might refuse a call, so it is never left out.
    as_observer: Option<Mutex<Record>>,
    /// Whether it has hung since the host was interrupted.
    has_hung: AtomicBool,
}

/// Kept in a `Call`: its number, and the plugins that hold a `call` dict under it.
struct CallDicts {
    number: u64,
    holders: Vec<Weak<Runner>>,
}

impl Drop for CallDicts {
    fn drop(&mut self) {
        self.holders.iter().filter_map(Weak::upgrade).for_each(|runner| lock(&runner.ended_calls).push(self.number));
    }
}

fn call_number(call: &mut Call, runner: &Arc<Runner>) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    if call.get::<CallDicts>().is_none() {
        call.insert(CallDicts { number: NEXT.fetch_add(1, Relaxed), holders: Vec::new() });
    }
    let dicts = call.get_mut::<CallDicts>().expect("it was just inserted");
    dicts.holders.push(Arc::downgrade(runner));
    dicts.number
}

struct Arguments<'a>(&'a Values);

impl Serialize for Arguments<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.0
            .0
            .iter()
            .filter(|(name, _)| !matches!(*name, "result" | "error"))
            .try_for_each(|(name, value)| map.serialize_entry(name, value))?;
        map.end()
    }
}

#[derive(serde::Serialize)]
struct Request<'a> {
    point: &'a str,
    phase: String,
    args: Arguments<'a>,
    result: Option<&'a Value>,
    error: Option<&'a Value>,
    // The rest is for a worker only.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ended: Vec<u64>,
}

impl Extension {
    pub fn new(host: &Arc<Host>, plugin: &str, target: Target, info: &ExtensionInfo, how: How) -> Self {
        let path = info.file.split_once('/').map_or(&*info.file, |(_, path)| path);
        Self(Arc::new(State {
            host: Arc::clone(host),
            plugin: plugin.to_owned(),
            described: format!("plugin `{plugin}`: `{}` ({path}:{})", info.name, info.line),
            phase: target.phase,
            is_guard: info.guard,
            how,
            as_observer: (!target.site.meta.result.can_fail).then(Mutex::default),
            has_hung: AtomicBool::new(false),
        }))
    }
}

impl State {
    /// Whom to ask, or else the answer that needs no asking.
    fn callee(&self) -> Result<(&Runner, Callee), Answer> {
        let retries = self.host.observer_retries.load(Relaxed);
        if self.as_observer.as_ref().is_some_and(|record| !lock(record).admit(retries, Instant::now())) {
            return Err(Ok(Changes::default()));
        }
        // An interrupted host may make many more calls as it cleans up, and must not wait for each.
        if !self.host.is_interrupted() {
            self.has_hung.store(false, Relaxed);
        } else if self.has_hung.load(Relaxed) {
            return Err(self.conclude(Err(Failure::interrupted())));
        }
        match &self.how {
            How::Python { runner, limit, .. } => Ok((runner, Callee::Worker { limit: *limit })),
            How::Executable { runner, path } => Ok((runner, Callee::Executable { path: path.clone() })),
            How::NotLoaded(cause) => Err(Err(Fault::Broken(format!("did not load: {cause}")))),
        }
    }

    fn request(&self, call: &mut Call, read: &Values) -> String {
        let (point, phase, result, error) = (call.key(), self.phase.to_string(), read.get("result"), read.get("error"));
        let mut request =
            Request { point, phase, args: Arguments(read), result, error, id: None, call: None, ended: Vec::new() };
        if let How::Python { runner, id, wants_call, .. } = &self.how {
            (request.id, request.call) = (Some(*id), wants_call.then(|| call_number(call, runner)));
            request.ended = std::mem::take(&mut lock(&runner.ended_calls));
        }
        serde_json::to_string(&request).expect("JSON values serialise") + "\n"
    }

    fn conclude(&self, answer: Result<Vec<u8>, Failure>) -> Answer {
        let Failure { kind, cause } = match answer {
            Ok(answer) => return parse(&answer, matches!(self.how, How::Python { .. })),
            Err(failure) => failure,
        };
        self.has_hung.fetch_or(kind == FailureKind::Interrupted, Relaxed);
        if let (FailureKind::TooSlow, Some(record)) = (kind, &self.as_observer) {
            lock(record).leave_out();
        }
        // `optional` excuses a guard's own faults, but an interruption must never be a way past it.
        Err(match kind == FailureKind::Interrupted && self.is_guard {
            true => Fault::Refused(ExtensionError::new(format!("{} {cause}", self.described))),
            false => Fault::Broken(cause),
        })
    }
}

impl Responder for Extension {
    fn answer(&self, call: &mut Call, read: &Values) -> Answer {
        let Self(state) = self;
        match state.callee() {
            Ok((runner, callee)) => {
                state.conclude(runner.ask(&callee, &state.request(call, read), Wait::new(&state.host, || false)))
            }
            Err(answer) => answer,
        }
    }

    fn answer_later(&self, call: &mut Call, read: &Values) -> LaterAnswer {
        let (runner, callee) = match self.0.callee() {
            Ok(found) => found,
            Err(answer) => return Box::pin(ready(answer)),
        };
        let (is_wanted, (sender, receiver)) = (Arc::new(()), oneshot::channel());
        let watched = Arc::downgrade(&is_wanted);
        let wait = Wait::new(&self.0.host, move || watched.strong_count() == 0);
        runner.ask_later(callee, self.0.request(call, read), wait, move |answer| drop(sender.send(answer)));
        Box::pin(Pending { _is_wanted: is_wanted, receiver, state: Arc::clone(&self.0) })
    }

    fn describe(&self, _: &Entry) -> String {
        self.0.described.clone()
    }

    fn report(&self, call: &Call, _: &Entry, error: &ExtensionError) {
        let State { host, plugin, described, as_observer, .. } = &*self.0;
        let consequence =
            as_observer.as_ref().map_or(Some("it was skipped"), |record| lock(record).fail(Instant::now()));
        let Some(consequence) = consequence else { return };
        let text = match error.to_string().starts_with(described) {
            true => format!("{error}; {consequence}"),
            false => format!("{described} tried to fail `{}`, which cannot fail: {error}; {consequence}", call.key()),
        };
        host.notify(NoticeKind::Fault, plugin, &text);
    }
}

/// An answer that is on its way. Dropping this abandons the call.
struct Pending {
    /// Before `state`, since dropping the last owner of a runner waits for the runner's calls to end.
    _is_wanted: Arc<()>,
    receiver: oneshot::Receiver<Result<Vec<u8>, Failure>>,
    state: Arc<State>,
}

impl Future for Pending {
    type Output = Answer;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Answer> {
        let answer = Pin::new(&mut self.receiver).poll(context);
        answer.map(|answer| self.state.conclude(answer.unwrap_or_else(|_| Err("was never called".to_owned().into()))))
    }
}
