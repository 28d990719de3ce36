//! Python plugins. Each has one worker process, which is started again when it has ended.

mod environment;
mod pipe;
mod worker;

use std::future::ready;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use self::environment::Interpreter;
pub use self::environment::{REQUIREMENTS, environments_of, install};
use self::worker::Worker;
use super::call_states::CallStates;
use super::external::{Installed, Request, parse_answer};
use super::wait::{Deadline, Wait, block_on, ticking};
use super::{Callee, Failure, LaterReply, Manifest, Reply, Runtime, Source, TIME_LIMIT};
use crate::plugins::base::{Reader, Rejection};
use crate::plugins::lock;
use crate::plugins::trust::File;

macro_rules! files {
    ($($name:literal)*) => { [$((concat!("hookpoint/", $name), include_str!(concat!("../../../../python/hookpoint/", $name)))),*] };
}

/// The path and source of each file of the package that plugins import.
pub const PACKAGE: [(&str, &str); 7] =
    files!("__init__.py" "_link.py" "host.py" "points.py" "shapes.py" "testing.py" "py.typed");
/// The files of the worker, which is the program that loads and runs a plugin.
const WORKER: [(&str, &str); 6] =
    files!("_worker.py" "_pipe.py" "_scheduler.py" "_plugin.py" "_verdicts.py" "_requirements.py");

struct Python {
    plugin: Arc<Plugin>,
    call_states: CallStates,
}

struct Plugin {
    // Declared first, so that the process ends before its files are removed.
    worker: Mutex<Arc<Worker>>,
    /// Held during a restart. Sync and async calls have one each, since a sync call may block an async one's thread.
    restarting: [async_lock::Mutex<()>; 2],
    launch: Launch,
    manifest: Manifest,
}

/// What it takes to start a plugin's worker.
struct Launch {
    installed: Arc<Installed>,
    interpreter: Interpreter,
    /// The files to load, in order.
    files: Vec<String>,
}

pub fn start(source: &Source<'_>, files: &[&File]) -> Result<(Arc<dyn Runtime>, Manifest), String> {
    let installed = source.installed()?;
    write_runtime(&installed).map_err(|error| format!("cannot make a private copy of it: {error}"))?;
    let files = files.iter().map(|file| file.path.clone()).collect();
    let launch = Launch { installed, interpreter: Interpreter::of(source)?, files };
    let (worker, manifest) =
        block_on(Worker::start(&launch, &mut Wait::new(source.host))).map_err(|failure| failure.cause)?;
    let plugin =
        Plugin { worker: Mutex::new(worker), restarting: Default::default(), launch, manifest: manifest.clone() };
    Ok((Arc::new(Python { plugin: Arc::new(plugin), call_states: CallStates::default() }), manifest))
}

fn write_runtime(installed: &Installed) -> io::Result<()> {
    let root = installed.runtime();
    fs::create_dir_all(root.join("hookpoint"))?;
    let own = PACKAGE.into_iter().chain(WORKER).map(|(path, source)| (PathBuf::from(path), source));
    let modules = installed.host.options.python_modules.iter();
    let hosts = modules.map(|(name, source)| (PathBuf::from(format!("{name}.py")), source.as_str()));
    own.chain(hosts).try_for_each(|(path, source)| fs::write(root.join(path), source))
}

impl Python {
    /// The call, as a future that must be polled at least once in every slice of time.
    fn begin(
        &self,
        callee: &Callee,
        reader: &mut Reader<'_>,
        mut wait: Wait,
    ) -> Result<impl Future<Output = Reply> + use<>, Rejection> {
        #[derive(serde::Serialize)]
        struct Extra {
            id: usize,
            #[serde(skip_serializing_if = "Option::is_none")]
            call: Option<u64>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            ended: Vec<u64>,
        }

        reader.read_all()?;
        let call = callee.parameters.contains(&"call").then(|| self.call_states.number_of(reader.call));
        let extra = Extra { id: callee.id, call, ended: self.call_states.take_ended() };
        let request = Request::line(callee.target, &reader.read, extra);
        let plugin = Arc::clone(&self.plugin);
        let limit = callee.limit;
        Ok(async move {
            loop {
                let worker = plugin.live_worker(&mut wait).await?;
                wait.may_begin()?;
                if let Some(answer) = worker.exchange(&request, limit, &mut wait).await? {
                    return Ok(parse_answer(&answer, true));
                }
            }
        })
    }

    fn wait(&self) -> Wait {
        Wait::new(&self.plugin.launch.installed.host)
    }
}

impl Runtime for Python {
    fn call(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> Reply {
        self.begin(callee, reader, self.wait()).map_or_else(|fault| Ok(Err(fault)), block_on)
    }

    fn call_later(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> LaterReply {
        match self.begin(callee, reader, self.wait().without_blocking()) {
            Ok(call) => Box::pin(ticking(call)),
            Err(fault) => Box::pin(ready(Ok(Err(fault)))),
        }
    }
}

impl Plugin {
    /// Returns the worker. If it has ended, one call starts it again while the others wait.
    async fn live_worker(&self, wait: &mut Wait) -> Result<Arc<Worker>, Failure> {
        let alive = || Some(Arc::clone(&lock(&self.worker))).filter(|worker| worker.is_alive());
        if let Some(worker) = alive() {
            return Ok(worker);
        }
        // This has a limit, since the call may come from a host function that the restart is waiting for.
        let turn = self.restarting[usize::from(wait.is_blocking)].lock();
        let _turn = wait.until(Deadline::after(2 * TIME_LIMIT), turn).await?;
        if let Some(worker) = alive() {
            return Ok(worker);
        }
        wait.may_begin()?;
        let worker = self.manifest.check_restart(Worker::start(&self.launch, wait).await)?;
        let worker = alive().unwrap_or(worker);
        let _ended = std::mem::replace(&mut *lock(&self.worker), Arc::clone(&worker));
        Ok(worker)
    }
}
