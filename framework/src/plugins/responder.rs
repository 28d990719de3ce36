//! One call of a plugin's extension: the request, the turn that it waits for, and the answer.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::thread;
use std::time::Duration;

use futures_channel::oneshot;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::builder::Host;
use super::process::Installed;
use super::worker::{Manifest, Worker};
use super::{NoticeKind, executable, lock};
use crate::chain::Entry;
use crate::dynamic::handler::{Answer, Changes, Fault, LaterAnswer, Responder};
use crate::dynamic::lens::Values;
use crate::{Call, ExtensionError, Phase};

type Job = Box<dyn FnOnce() + Send>;

/// Runs the calls to one plugin, one at a time.
pub(super) struct Runner {
    /// Its lock is the turn. Before `installed`, so that the process ends before its files go.
    worker: Mutex<Option<Worker>>,
    manifest: OnceLock<Manifest>,
    /// The calls whose `call` dict the worker can forget.
    ended_calls: Mutex<Vec<u64>>,
    /// The thread that waits on behalf of async points.
    jobs: OnceLock<mpsc::Sender<Job>>,
    installed: Installed,
}

impl Runner {
    pub fn new(installed: Installed) -> Arc<Self> {
        Arc::new(Self {
            worker: Mutex::default(),
            manifest: OnceLock::new(),
            ended_calls: Mutex::default(),
            jobs: OnceLock::new(),
            installed,
        })
    }

    /// Starts the worker, if the plugin has any Python.
    pub fn start(&self) -> Result<Manifest, String> {
        if self.installed.python.is_empty() {
            return Ok(Manifest::default());
        }
        let (worker, manifest) = Worker::start(&self.installed)?;
        *lock(&self.worker) = Some(worker);
        Ok(self.manifest.get_or_init(|| manifest).clone())
    }

    fn ask_worker(&self, request: &str, limit: Duration) -> Result<Vec<u8>, String> {
        let mut turn = lock(&self.worker);
        let mut worker = match turn.take().and_then(|mut worker| worker.is_alive().then_some(worker)) {
            Some(worker) => worker,
            None => match Worker::start(&self.installed).map_err(|cause| format!("cannot start again: {cause}"))? {
                // Requests name extensions by their index, so any other list could call the wrong one.
                (worker, manifest)
                    if self.manifest.get().is_some_and(|first| first.extensions == manifest.extensions) =>
                {
                    worker
                }
                _ => return Err("declared other extensions when it started again".to_owned()),
            },
        };
        let answer = worker.exchange(request, limit)?;
        *turn = Some(worker);
        Ok(answer)
    }

    fn queue(&self, job: Job) {
        let jobs = self.jobs.get_or_init(|| {
            let (sender, receiver) = mpsc::channel::<Job>();
            thread::spawn(move || receiver.into_iter().for_each(|job| job()));
            sender
        });
        // If the thread is gone, the dropped job tells whoever waits for it.
        let _ = jobs.send(job);
    }
}

#[derive(Clone)]
pub(super) enum How {
    Python { runner: Arc<Runner>, id: usize, limit: Duration, wants_call: bool },
    Executable { runner: Arc<Runner>, path: String },
    NotLoaded(String),
}

impl How {
    fn run(&self, request: &str) -> Answer {
        let answer = match self {
            Self::Python { runner, limit, .. } => runner.ask_worker(request, *limit),
            Self::Executable { runner, path } => {
                let _turn = lock(&runner.worker);
                executable::run(&runner.installed, path, request)
            }
            Self::NotLoaded(cause) => Err(format!("did not load: {cause}")),
        };
        parse(&answer.map_err(Fault::Broken)?, matches!(self, Self::Python { .. }))
    }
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

pub(super) struct Extension {
    pub host: Arc<Host>,
    pub plugin: String,
    pub phase: Phase,
    pub how: How,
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
}

impl Responder for Extension {
    fn answer(&self, call: &mut Call, read: &Values) -> Answer {
        self.how.run(&self.request(call, read))
    }

    fn answer_later(&self, call: &mut Call, read: &Values) -> LaterAnswer {
        let (How::Python { runner, .. } | How::Executable { runner, .. }) = &self.how else {
            return Box::pin(std::future::ready(self.answer(call, read)));
        };
        let (how, request, (sender, receiver)) = (self.how.clone(), self.request(call, read), oneshot::channel());
        runner.queue(Box::new(move || {
            if !sender.is_canceled() {
                let answer = how.run(&request);
                // Before the caller goes on, so that it is never this thread that keeps the plugin alive.
                drop(how);
                drop(sender.send(answer));
            }
        }));
        Box::pin(async { receiver.await.unwrap_or_else(|_| Err(Fault::Broken("was never called".to_owned()))) })
    }

    fn describe(&self, entry: &Entry) -> String {
        let path = entry.info.file.split_once('/').map_or(&*entry.info.file, |(_, path)| path);
        format!("plugin `{}`: `{}` ({path}:{})", self.plugin, entry.info.name, entry.info.line)
    }

    fn report(&self, call: &Call, entry: &Entry, error: &ExtensionError) {
        let (described, error) = (self.describe(entry), error.to_string());
        let text = match error.starts_with(&described) {
            true => format!("{error}; it was skipped"),
            false => format!("{described} tried to fail `{}`, which cannot fail: {error}", call.key()),
        };
        self.host.notify(NoticeKind::Fault, &self.plugin, &text);
    }
}
