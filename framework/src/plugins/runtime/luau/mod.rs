//! Luau plugins. Each has a virtual machine of its own, in the host's process.
//!
//! A call runs in a coroutine on the caller's thread. The coroutine yields to call a host function, so that the machine
//! is free for other calls meanwhile and an async function can be awaited. `prelude.luau` is the Luau side of this
//! protocol.

mod arguments;
mod big_integer;
mod changes;
mod clock;
mod from_luau;
mod habits;
mod lazy_lists;
mod machine;
mod memory;
mod natives;
mod numerals;
mod program;
mod quirks;
mod require;
mod run;
mod side_stack;
mod to_luau;
mod unchanged;

use std::future::ready;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::Deserialize;

use self::arguments::{Arguments, Copied, Live};
use self::habits::Habits;
use self::machine::Machine;
use self::memory::MOST_MEMORY;
use self::program::Program;
use self::run::{Pause, Run, Task};
use super::call_states::CallStates;
use super::wait::{Deadline, ticking};
use super::{Callee, Declared, Failure, LaterReply, Manifest, Reply, Runtime, Source, TIME_LIMIT};
use crate::plugins::base::{Reader, Rejection};
use crate::plugins::functions::{Called, Waiting};
use crate::plugins::lock;
use crate::plugins::trust::File;

struct Luau {
    machine: Mutex<Arc<Machine>>,
    program: Arc<Program>,
    manifest: Manifest,
    call_states: CallStates,
    habits: Habits,
}

pub fn start(source: &Source<'_>, files: &[&File]) -> Result<(Arc<dyn Runtime>, Manifest), String> {
    let program = Arc::new(Program::compile(source, files)?);
    let (machine, manifest) = load(&program).map_err(|failure| failure.cause)?;
    let luau = Luau {
        machine: Mutex::new(machine),
        program,
        manifest: manifest.clone(),
        call_states: CallStates::default(),
        habits: Habits::new(manifest.extensions.len()),
    };
    Ok((Arc::new(luau), manifest))
}

/// Makes a machine, and runs the plugin's files in it.
fn load(program: &Arc<Program>) -> Result<(Arc<Machine>, Manifest), Failure> {
    let machine = Arc::new(Machine::new(program).map_err(|error| format!("cannot start Luau: {error}"))?);
    let (mut manifest, deadline) = (Manifest::default(), Deadline::after(TIME_LIMIT));
    for path in &program.files {
        let mut run = Run::new(Arc::clone(&machine), deadline, Vec::new());
        let loaded = run
            .finish(Task::Load(path), None)
            .map_err(|failure| failure.reworded(|cause| format!("{path}: it {cause} while it loaded")))?;
        let declared = loaded.and_then(|changes| {
            let declared = Vec::<Declared>::deserialize(changes.result.unwrap_or_default());
            declared.map_err(|error| Rejection::Broken(format!("{path}: its extensions are declared wrongly: {error}")))
        });
        match declared {
            Ok(declared) => manifest.extensions.extend(declared),
            Err(Rejection::Broken(cause)) => drop(manifest.errors.insert(path.clone(), cause)),
            Err(Rejection::Refused(error)) => drop(manifest.errors.insert(path.clone(), format!("{path}: {error}"))),
        }
    }
    Ok((machine, manifest))
}

impl Luau {
    fn begin(&self, callee: &Callee) -> Result<Run, Failure> {
        let mut machine = Arc::clone(&lock(&self.machine));
        // No lock is held while the plugin loads, since a host function may then call the plugin.
        if machine.is_spoilt() {
            if self.program.lost_memory.load(Relaxed) > MOST_MEMORY {
                let cause = "is stopped until it is reloaded, as its stuck calls hold more than 128 MiB of memory";
                return Err(cause.to_owned().into());
            }
            machine = self.manifest.check_restart(load(&self.program))?;
            let _spoilt = std::mem::replace(&mut *lock(&self.machine), Arc::clone(&machine));
        }
        let ended = if self.habits.uses_call() { self.call_states.take_ended() } else { Vec::new() };
        Ok(Run::new(machine, Deadline::after(callee.limit), ended))
    }
}

impl Runtime for Luau {
    fn call(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> Reply {
        let mut arguments = Live { callee, reader, call_states: &self.call_states, habits: &self.habits };
        self.begin(callee)?.finish(Task::Call(callee.id), Some(&mut arguments))
    }

    fn call_later(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> LaterReply {
        let mut arguments = Live { callee, reader, call_states: &self.call_states, habits: &self.habits };
        let begun =
            self.begin(callee).map(|mut run| (until_waiting(&mut run, Task::Call(callee.id), &mut arguments), run));
        match begun {
            // The frame is gone once this returns, so what the script has not read yet is read now.
            Ok((Err(waiting), run)) => match arguments.copy() {
                Ok(arguments) => Box::pin(go_on(run, waiting, arguments)),
                Err(fault) => Box::pin(ready(Ok(Err(fault)))),
            },
            Ok((Ok(reply), _)) => Box::pin(ready(reply)),
            Err(failure) => Box::pin(ready(Err(failure))),
        }
    }
}

/// Runs a call until it ends or calls an async function.
fn until_waiting(run: &mut Run, mut task: Task<'_>, arguments: &mut dyn Arguments) -> Result<Reply, Waiting> {
    loop {
        match run.resume(task, Some(arguments)) {
            Pause::Over(reply) => return Ok(reply),
            Pause::Calls(name, argument) => match run.host().options.functions.call(&name, argument) {
                Called::Done(outcome) => task = Task::Reply(outcome),
                Called::Waits(waiting) => return Err(waiting),
            },
        }
    }
}

async fn go_on(mut run: Run, mut waiting: Waiting, mut arguments: Copied) -> Reply {
    loop {
        let paused = waiting.is_untimed.then(Instant::now);
        let deadline = if paused.is_some() { Deadline::never() } else { run.watch.deadline };
        let outcome = ticking(run.watch.wait.until(deadline, waiting)).await?;
        if let Some(paused) = paused {
            run.watch.deadline.excuse(paused);
        }
        match until_waiting(&mut run, Task::Reply(outcome), &mut arguments) {
            Ok(reply) => return reply,
            Err(next) => waiting = next,
        }
    }
}
