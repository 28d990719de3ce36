//! Python plugins. Each has one worker process, which is started again when it has ended.

mod channel;
mod environment;
mod worker;

use std::future::ready;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use self::environment::Interpreter;
pub use self::environment::{REQUIREMENTS, install};
use self::worker::Worker;
use super::call_states::CallStates;
use super::external::{Installed, Request, Turn, Turns, parse_answer};
use super::{Callee, Failure, LaterReply, Manifest, Reply, Runtime, Source};
use crate::dynamic::handler::Rejection;
use crate::dynamic::reader::Reader;
use crate::plugins::lock;
use crate::plugins::trust::File;

macro_rules! files {
    ($($name:literal)*) => { [$((concat!("hookpoint/", $name), include_str!(concat!("../../../../python/hookpoint/", $name)))),*] };
}

/// The path and source of each file of the package that plugins import.
pub const PACKAGE: [(&str, &str); 7] =
    files!("__init__.py" "_link.py" "host.py" "points.py" "shapes.py" "testing.py" "py.typed");
/// The files of the worker, which is the program that loads and runs a plugin.
const WORKER: [(&str, &str); 5] = files!("_worker.py" "_channel.py" "_plugin.py" "_verdicts.py" "_requirements.py");

struct Python {
    // Declared first, so that the calls are over before the worker ends.
    turns: Arc<Turns>,
    plugin: Arc<Plugin>,
    call_states: CallStates,
}

struct Plugin {
    // Declared first, so that the process ends before its files are removed.
    worker: Mutex<Arc<Worker>>,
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
    let (installed, turns) = source.external()?;
    write_runtime(&installed).map_err(|error| format!("cannot make a private copy of it: {error}"))?;
    let files = files.iter().map(|file| file.path.clone()).collect();
    let launch = Launch { installed, interpreter: Interpreter::of(source)?, files };
    let (worker, manifest) = turns.now(|turn| Worker::start(&launch, turn)).map_err(|failure| failure.cause)?;
    let plugin = Arc::new(Plugin { worker: Mutex::new(Arc::new(worker)), launch, manifest: manifest.clone() });
    Ok((Arc::new(Python { turns, plugin, call_states: CallStates::default() }), manifest))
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
    fn work(
        &self,
        callee: &Callee,
        reader: &mut Reader<'_>,
    ) -> Result<impl FnOnce(&mut Turn<'_>) -> Reply + use<>, Rejection> {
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
        let (plugin, limit) = (Arc::clone(&self.plugin), callee.limit);
        Ok(move |turn: &mut Turn<'_>| {
            turn.wait.may_begin()?;
            let worker = plugin.live_worker(turn)?;
            turn.wait.may_begin()?;
            Ok(parse_answer(&worker.exchange(&request, limit, turn)?, true))
        })
    }
}

impl Runtime for Python {
    fn call(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> Reply {
        self.work(callee, reader).map_or_else(|fault| Ok(Err(fault)), |work| self.turns.now(work))
    }

    fn call_later(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> LaterReply {
        match self.work(callee, reader) {
            Ok(work) => self.turns.later(work),
            Err(fault) => Box::pin(ready(Ok(Err(fault)))),
        }
    }
}

impl Plugin {
    /// Returns the worker, restarting it if it has ended. No lock is held while the plugin loads, since a host function
    /// may then call the plugin.
    fn live_worker(&self, turn: &mut Turn<'_>) -> Result<Arc<Worker>, Failure> {
        let worker = Arc::clone(&lock(&self.worker));
        if worker.is_alive() {
            return Ok(worker);
        }
        let worker = Arc::new(self.manifest.check_restart(Worker::start(&self.launch, turn))?);
        let _ended = std::mem::replace(&mut *lock(&self.worker), Arc::clone(&worker));
        Ok(worker)
    }
}
