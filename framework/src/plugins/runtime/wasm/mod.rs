//! Plugins in WebAssembly, which an interpreter runs in the host's process. `docs/plugins/interface.md` has the
//! interface.

mod binary;
mod imports;
mod instance;
mod limits;
mod merge;
mod run;

use std::borrow::Cow;
use std::future::ready;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::binary::Binary;
use self::imports::{Exchange, Parameter};
use self::instance::{Instance, Program};
use self::run::Run;
use super::call_states::CallStates;
use super::external::respelt;
use super::wait::{Wait, block_on, ticking};
use super::{Callee, Declared, Failure, LaterReply, MODULE as FILE_NAME, Manifest, Reply, Runtime, Source};
use crate::plugins::base::{Answer, Changes, ExtensionError, Reader, Rejection};
use crate::plugins::host::Host;
use crate::plugins::lock;
use crate::plugins::trust::File;

struct Wasm(Arc<Plugin>);

struct Plugin {
    host: Arc<Host>,
    name: String,
    program: Program,
    /// The module's size in bytes.
    size: u64,
    /// It is `None` after a call has broken, until the next call.
    instance: Mutex<Option<Box<Instance>>>,
    generations: AtomicU64,
    /// The parameters of each extension, in the order that it declares them.
    parameters: Vec<Vec<String>>,
    call_states: CallStates,
}

/// The extensions that a module declares. None of its code runs.
pub fn declared(module: &File) -> Result<Vec<Declared>, String> {
    Ok(Binary::read(&module.bytes)?.extensions.into_iter().map(|(_, declared)| declared).collect())
}

/// Checks that a module can be started. None of its code runs.
pub fn check(module: &File) -> Result<(), String> {
    Program::new(&Binary::read(&module.bytes)?)?.instantiate(0).map(drop)
}

pub fn start(source: &Source<'_>, module: &File) -> Result<(Arc<dyn Runtime>, Manifest), String> {
    let binary = Binary::read(&module.bytes)?;
    let plugin = Plugin {
        host: Arc::clone(source.host),
        name: source.name.to_owned(),
        program: Program::new(&binary)?,
        size: module.bytes.len() as u64,
        instance: Mutex::default(),
        generations: AtomicU64::new(0),
        parameters: binary.extensions.iter().map(|(_, declared)| declared.parameters.clone()).collect(),
        call_states: CallStates::default(),
    };
    *lock(&plugin.instance) = Some(plugin.instantiate()?);
    let extensions = binary.extensions.into_iter().map(|(_, declared)| declared).collect();
    Ok((Arc::new(Wasm(Arc::new(plugin))), Manifest { extensions, ..Manifest::default() }))
}

impl Plugin {
    fn instantiate(&self) -> Result<Box<Instance>, String> {
        self.program.instantiate(self.generations.fetch_add(1, Relaxed)).map(Box::new)
    }

    fn begin(self: &Arc<Self>, callee: &Callee, reader: &mut Reader<'_>, wait: Wait) -> Result<Run, Rejection> {
        reader.read_all()?;
        let parameter = |name: &String| {
            let call = (name == "call").then(|| {
                let (number, ended) = (self.call_states.number_of(reader.call), self.call_states.take_ended());
                let (key, attempt, skipped) = (reader.call.key(), reader.call.attempt(), reader.call.skipped());
                json!({ "number": number, "ended": ended, "key": key, "attempt": attempt, "skipped": skipped })
            });
            let text = |value| serde_json::to_vec(value).expect("JSON values serialise");
            Parameter { given: call.as_ref().or_else(|| reader.read.get(name)).map(text), ..Parameter::default() }
        };
        let exchange = Exchange::new(self.parameters[callee.id].iter().map(parameter).collect());
        Ok(Run::new(self, callee, exchange, wait))
    }

    /// A refusal stands, whatever the module goes on to do.
    fn conclude(&self, callee: &Callee, exchange: &mut Exchange, outcome: Result<(), Failure>) -> Reply {
        match exchange.refusal.take() {
            Some(message) if message.is_empty() => Ok(Err(Rejection::Refused(ExtensionError::new(NO_REASON)))),
            Some(message) => Ok(Err(Rejection::Refused(ExtensionError::new(message)))),
            None => outcome.map(|()| self.changes(callee, exchange)),
        }
    }

    fn changes(&self, callee: &Callee, exchange: &Exchange) -> Answer {
        let mut changes = Changes::default();
        for (name, Parameter { given, set, seen }) in self.parameters[callee.id].iter().zip(&exchange.parameters) {
            let Some(set) = set else { continue };
            let mut value = parse(name, set)?;
            if let Some(given) = given.as_ref().filter(|_| !seen.is_empty()) {
                value = merge::merge(parse(name, given)?, &parse(name, seen)?, value).map_err(|path| {
                    Rejection::Broken(format!(
                        "rearranged and changed the items of `{name}{path}`, of which its type sees only a part, \
                         so which item is which cannot be told; give that type all of an item's fields"
                    ))
                })?;
            }
            match callee.parameters.iter().find(|known| *known == name) {
                Some(&"result") => changes.result = Some(value),
                known => {
                    changes.arguments.push((known.map_or_else(|| name.clone().into(), |it| Cow::from(*it)), value))
                }
            }
        }
        if let Some(answer) = &exchange.answer {
            changes.result = Some(parse("result", answer)?);
        }
        Ok(changes)
    }
}

const NO_REASON: &str = "refused by a plugin";

fn parse(name: &str, text: &[u8]) -> Result<Value, Rejection> {
    let not_json = |error| Rejection::Broken(format!("gave a text for `{name}` that is not JSON: {error}"));
    serde_json::from_slice(text).map(respelt).map_err(not_json)
}

impl Runtime for Wasm {
    fn call(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> Reply {
        let mut run = match self.0.begin(callee, reader, Wait::new(&self.0.host)) {
            Ok(run) => run,
            Err(fault) => return Ok(Err(fault)),
        };
        let outcome = run.resume(0).and_then(|request| request.map_or(Ok(()), |request| block_on(run.finish(request))));
        self.0.conclude(callee, &mut run.exchange, outcome)
    }

    fn call_later(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> LaterReply {
        let mut run = match self.0.begin(callee, reader, Wait::new(&self.0.host).without_blocking()) {
            Ok(run) => run,
            Err(fault) => return Box::pin(ready(Ok(Err(fault)))),
        };
        let request = match run.resume(0) {
            Ok(Some(request)) => request,
            over => return Box::pin(ready(self.0.conclude(callee, &mut run.exchange, over.map(drop)))),
        };
        let (plugin, callee) = (Arc::clone(&self.0), Arc::clone(callee));
        Box::pin(ticking(async move {
            let outcome = run.finish(request).await;
            plugin.conclude(&callee, &mut run.exchange, outcome)
        }))
    }
}
