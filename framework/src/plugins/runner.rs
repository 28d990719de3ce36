//! Running the calls to one plugin, one at a time, and starting its worker again when it has ended.

use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::process::Installed;
use super::wait::{Failure, Wait};
use super::worker::{Manifest, Worker};
use super::{executable, lock};

/// What a request is for.
pub(super) enum Callee {
    Worker { limit: Duration },
    Executable { path: String },
}

type Job = Box<dyn FnOnce(&Processes) + Send>;

/// Once it is dropped, the plugin's processes and its private copy are gone.
pub(super) struct Runner {
    processes: Arc<Processes>,
    /// The calls whose `call` dict the worker can forget.
    pub ended_calls: Mutex<Vec<u64>>,
    /// The thread that waits on behalf of async points.
    queue: OnceLock<(mpsc::Sender<Job>, JoinHandle<()>)>,
}

struct Processes {
    /// Its lock is the turn. Before `installed`, so that the process ends before its files go.
    worker: Mutex<Option<Worker>>,
    manifest: OnceLock<Manifest>,
    installed: Installed,
}

impl Runner {
    pub fn new(installed: Installed) -> Arc<Self> {
        let processes = Arc::new(Processes { worker: Mutex::default(), manifest: OnceLock::new(), installed });
        Arc::new(Self { processes, ended_calls: Mutex::default(), queue: OnceLock::new() })
    }

    /// Starts the worker, if the plugin has any Python.
    pub fn start(&self) -> Result<Manifest, String> {
        let Processes { worker, manifest, installed } = &*self.processes;
        if installed.python.is_empty() {
            return Ok(Manifest::default());
        }
        if installed.host.is_interrupted() {
            return Err("the host was interrupted before it loaded the plugin".to_owned());
        }
        let mut wait = Wait::new(&installed.host, || false);
        let (started, declared) = Worker::start(installed, &mut wait).map_err(|failure| failure.cause)?;
        *lock(worker) = Some(started);
        Ok(manifest.get_or_init(|| declared).clone())
    }

    /// Blocks until the plugin has answered.
    pub fn ask(&self, callee: &Callee, request: &str, wait: Wait) -> Result<Vec<u8>, Failure> {
        self.processes.ask(callee, request, wait)
    }

    /// Asks on another thread, which then calls `deliver`.
    pub fn ask_later(
        &self,
        callee: Callee,
        request: String,
        wait: Wait,
        deliver: impl FnOnce(Result<Vec<u8>, Failure>) + Send + 'static,
    ) {
        let (jobs, _) = self.queue.get_or_init(|| {
            let (processes, (sender, receiver)) = (Arc::clone(&self.processes), mpsc::channel::<Job>());
            (sender, thread::spawn(move || receiver.into_iter().for_each(|job| job(&processes))))
        });
        // If the thread is gone, the dropped job tells whoever waits for it.
        let _ = jobs.send(Box::new(move |processes| deliver(processes.ask(&callee, &request, wait))));
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let Some((jobs, waiter)) = self.queue.take() else { return };
        drop(jobs);
        // Only abandoned calls are left, so this is brief. Without it the host could exit with the plugin at work.
        // An executor may run the caller on the thread that woke it, and a thread cannot wait for itself.
        if waiter.thread().id() != thread::current().id() {
            let _ = waiter.join();
        }
    }
}

impl Processes {
    fn ask(&self, callee: &Callee, request: &str, mut wait: Wait) -> Result<Vec<u8>, Failure> {
        let mut turn = lock(&self.worker);
        wait.may_begin()?;
        let limit = match callee {
            Callee::Worker { limit } => *limit,
            Callee::Executable { path } => return executable::run(&self.installed, path, request, &mut wait),
        };
        let worker = match turn.take().and_then(|mut worker| worker.is_alive().then_some(worker)) {
            Some(worker) => turn.insert(worker),
            None => turn.insert(self.start_again(&mut wait)?),
        };
        wait.may_begin()?;
        worker.exchange(request, limit, &mut wait).inspect_err(|_| *turn = None)
    }

    fn start_again(&self, wait: &mut Wait) -> Result<Worker, Failure> {
        let (worker, manifest) = Worker::start(&self.installed, wait)
            .map_err(|failure| failure.reworded(|cause| format!("cannot start again: {cause}")))?;
        // Requests name extensions by their index, so any other list could call the wrong one.
        match self.manifest.get().is_some_and(|first| first.extensions == manifest.extensions) {
            true => Ok(worker),
            false => Err("declared other extensions when it started again".to_owned().into()),
        }
    }
}
