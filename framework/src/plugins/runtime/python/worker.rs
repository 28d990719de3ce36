//! A plugin's Python process, and one call of it.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::thread;
use std::time::{Duration, Instant};

use futures_core::Stream;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Launch;
use super::pipe::{Message, Pipe};
use crate::plugins::functions::Outcome;
use crate::plugins::lock;
use crate::plugins::runtime::external::{Process, respelt};
use crate::plugins::runtime::wait::{Deadline, SLICE, Wait};
use crate::plugins::runtime::{Failure, Manifest, TIME_LIMIT};

/// How long a worker has to exit by itself, running its `atexit` functions.
const GRACE: Duration = Duration::from_millis(500);

pub struct Worker {
    pipe: Arc<Pipe>,
    was_killed: AtomicBool,
    process: Mutex<Process>,
}

/// Not an untagged enum, which could not read a fraction once some crate turns on serde_json's `arbitrary_precision`.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Loaded {
    /// Holds a requirement that is not installed.
    Missing(String),
    Manifest(Manifest),
}

#[derive(Deserialize)]
struct FunctionCall {
    function: String,
    argument: Value,
}

impl Worker {
    pub async fn start(launch: &Launch, wait: &mut Wait) -> Result<(Arc<Self>, Manifest), Failure> {
        let Launch { installed, interpreter, files } = launch;
        let worker = Arc::new(Self::spawn(launch).map_err(|error| interpreter.cannot_start(&error))?);
        let options = &installed.host.options;
        let request = json!({
            "files": files,
            "host_modules": Vec::from_iter(options.python_modules.iter().map(|(name, _)| name)),
            "functions": Vec::from_iter(options.functions.0.keys()),
            "points": Vec::from_iter(installed.host.names_of_points()),
            "settings": installed.settings().unwrap_or(&json!({})),
            "requirements": interpreter.unchecked_requirements,
        });
        let answer = worker.exchange(&request.to_string(), TIME_LIMIT, wait).await;
        let answer = answer.and_then(|answer| answer.ok_or_else(|| worker.ending())).map_err(|failure| {
            failure.reworded(|cause| format!("`{}` {cause} while it loaded the plugin", interpreter.path.display()))
        })?;
        match serde_json::from_slice(&answer)
            .map_err(|error| format!("its extensions are declared wrongly: {error}"))?
        {
            Loaded::Missing(missing) => Err(interpreter.lacks(&missing).into()),
            Loaded::Manifest(manifest) => Ok((worker, manifest)),
        }
    }

    fn spawn(Launch { installed, interpreter, .. }: &Launch) -> io::Result<Self> {
        let (mut input, to_worker) = io::pipe()?;
        let (from_worker, output) = io::pipe()?;
        let mut python = Command::new(&interpreter.path);
        // Isolated, so that neither the working directory nor PYTHON… variables add to the import path.
        python
            .args(["-I", "-B", "-u", "-X", "utf8", "-X", "faulthandler"])
            .arg(installed.runtime().join("hookpoint/_worker.py"));
        // The worker changes to our directory only once it runs, since `python3` may be a shim that obeys a project's
        // files.
        python.arg(installed.files()).arg(std::env::current_dir()?).current_dir(installed.runtime());
        let process = installed.spawn_with_grace(python.stdin(input.try_clone()?).stdout(output), GRACE)?;

        let pipe = Arc::new(Pipe::new(to_worker)?);
        let reading = Arc::clone(&pipe);
        thread::Builder::new().name("plugin reader".into()).spawn(move || {
            reading.read(from_worker);
            // Since the worker's input stays open here, writing to a worker that has ended raises no SIGPIPE.
            io::copy(&mut input, &mut io::sink())
        })?;
        Ok(Self { pipe, was_killed: AtomicBool::new(false), process: Mutex::new(process) })
    }

    pub fn is_alive(&self) -> bool {
        self.pipe.is_open()
    }

    /// Sends a request, runs the host functions that the plugin calls, and returns its answer. Returns `None` if the
    /// worker has ended without beginning the call. Dropping the future cancels the call.
    pub async fn exchange(
        self: &Arc<Self>,
        request: &str,
        limit: Duration,
        wait: &mut Wait,
    ) -> Result<Option<Vec<u8>>, Failure> {
        lock(&self.process).begin_call();
        let Some((number, mut inbox)) = self.pipe.call(request, limit, wait.is_nested) else { return Ok(None) };
        let _cancels = Cancels { worker: self, number };
        let mut deadline = Deadline::after(limit);
        let mut held_up_since = None;
        let failure = loop {
            let message = poll_fn(|cx| {
                if let Some(since) = held_up_since.take() {
                    deadline.excuse(since);
                }
                if let Poll::Ready(message) = Pin::new(&mut inbox).poll_next(cx) {
                    return Poll::Ready(Ok(message));
                }
                held_up_since = self.pipe.is_held_up(number).then(Instant::now);
                wait.go_on(deadline)
            });
            match message.await {
                Ok(Some(Message::Answer(answer))) => return Ok(Some(answer)),
                Ok(Some(Message::Function(call))) => match run_function(&call, wait, &mut deadline).await {
                    Ok(Ok(value)) => self.pipe.reply(number, &json!({ "value": value }).to_string()),
                    Ok(Err(error)) => self.pipe.reply(number, &json!({ "error": error }).to_string()),
                    Err(failure) => break failure,
                },
                Ok(Some(Message::TooLarge)) => {
                    self.kill();
                    return Err("answered with more than 64 MiB".to_owned().into());
                }
                Ok(Some(Message::Closed { has_begun: false })) => return Ok(None),
                Ok(Some(Message::Closed { has_begun: true }) | None) => return Err(self.ending()),
                Err(failure) => break failure,
            }
        };
        if self.pipe.close_if_running(number) {
            self.kill();
        }
        Err(failure)
    }

    fn kill(&self) {
        self.was_killed.store(true, Relaxed);
        self.pipe.close();
        lock(&self.process).kill();
    }

    fn ending(&self) -> Failure {
        if self.was_killed.load(Relaxed) {
            return "lost its process, which another call had broken".to_owned().into();
        }
        let mut process = lock(&self.process);
        let status = process.wait_until(Instant::now() + GRACE);
        process.ending(status).into()
    }
}

async fn run_function(call: &[u8], wait: &mut Wait, deadline: &mut Deadline) -> Result<Outcome, Failure> {
    match serde_json::from_slice(call) {
        Ok(FunctionCall { function, argument }) => wait.function(&function, respelt(argument), deadline).await,
        Err(error) => Ok(Err(format!("the host cannot read the argument: {error}"))),
    }
}

/// Cancels a call that is still open, and ends the worker if that does not stop it.
struct Cancels<'a> {
    worker: &'a Arc<Worker>,
    number: u64,
}

impl Drop for Cancels<'_> {
    fn drop(&mut self) {
        if !self.worker.pipe.give_up(self.number) {
            return;
        }
        let pipe = Arc::clone(&self.worker.pipe);
        let worker = Arc::downgrade(self.worker);
        let watching = thread::Builder::new().name("plugin watcher".into()).spawn(move || {
            let is_stuck = loop {
                thread::sleep(SLICE);
                if let Some(is_stuck) = pipe.watch() {
                    break is_stuck;
                }
            };
            if is_stuck && let Some(worker) = worker.upgrade() {
                worker.kill();
            }
        });
        if watching.is_err() {
            self.worker.kill();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.pipe.close();
        lock(&self.process).wait_until(Instant::now() + GRACE);
    }
}
