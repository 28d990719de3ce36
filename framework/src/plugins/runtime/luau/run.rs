//! Running one call of an extension, or the loading of one file, in a coroutine that may pause and resume.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mlua::{IntoLua, IntoLuaMulti, Lua, Table, Thread, Value};
use serde_json::Value as Json;

use super::arguments::Arguments;
use super::changes::{self, Left};
use super::from_luau::Converter;
use super::machine::{Entered, Machine, Yielded};
use super::memory::{Memory, OUT_OF_MEMORY};
use super::natives::{self, Current, short};
use crate::plugins::NoticeKind;
use crate::plugins::base::{Changes, Rejection};
use crate::plugins::functions::Outcome;
use crate::plugins::host::Host;
use crate::plugins::runtime::log::Printed;
use crate::plugins::runtime::wait::{Deadline, Wait};
use crate::plugins::runtime::{Failure, Reply};

// The first value that a coroutine yields is one of these codes. The prelude has the same numbers.
const RETURNED: u8 = 1;
const ANSWERED: u8 = 2;
const RAISED: u8 = 3;
const CALLS: u8 = 4;
const RETURNED_ONE: u8 = 6;

/// How long a script that must stop is given to reach a place where it can yield.
const TIME_TO_YIELD: Duration = Duration::from_millis(100);

/// What a coroutine is resumed for.
pub enum Task<'a> {
    Load(&'a str),
    /// Calls the extension that has this index.
    Call(usize),
    /// Continues with the outcome of the host function that the script called.
    Reply(Outcome),
}

pub enum Pause {
    Over(Reply),
    /// The script calls the host function of this name.
    Calls(String, Json),
}

/// The state of a call apart from its coroutine: its limits, its output and what it has read.
pub struct Watch {
    pub wait: Wait,
    pub deadline: Deadline,
    pub printed: Printed,
    /// Lines for the host, which gets them once the machine is free.
    pub output: Vec<String>,
    /// Notices of the former names that the script has used, which the host gets at the same time.
    pub renamings: Vec<String>,
    /// Whether the script has listed all of `args`, and so reads former names without meaning to.
    pub has_listed: bool,
    /// One bit for each parameter that the script has been given.
    pub handed: u64,
    /// The index of the one that it was given without asking.
    ahead: Option<usize>,
    /// About how much of the machine's memory those values take.
    pub handed_size: usize,
    /// A rejection that decides the call's outcome, whatever the script goes on to do.
    pub verdict: Option<Rejection>,
    /// The reason to stop the script at once, if there is one.
    pub stop: Option<Failure>,
    first_asked_to_yield: Option<Instant>,
}

impl Watch {
    pub fn must_stop(&mut self) -> bool {
        if self.stop.is_none() {
            self.stop = self.wait.slice(self.deadline).err();
        }
        self.stop.is_some()
    }

    pub fn is_stuck(&mut self) -> bool {
        self.first_asked_to_yield.get_or_insert_with(Instant::now).elapsed() > TIME_TO_YIELD
    }

    pub fn check_memory(&mut self, lua: &Lua, memory: &Memory) {
        if self.stop.is_none() && memory.is_exceeded(lua) {
            self.run_out_of_memory();
        }
    }

    pub fn run_out_of_memory(&mut self) {
        self.stop.get_or_insert_with(|| OUT_OF_MEMORY.to_owned().into());
    }
}

pub struct Run {
    /// The suspended coroutine, while the script waits for a host function.
    coroutine: Option<Thread>,
    machine: Arc<Machine>,
    /// The calls whose `call` table the machine can forget.
    ended: Vec<u64>,
    pub watch: Watch,
}

impl Run {
    pub fn new(machine: Arc<Machine>, deadline: Deadline, ended: Vec<u64>) -> Self {
        let watch = Watch {
            wait: Wait::new(&machine.shared.program.host),
            deadline,
            printed: Printed::default(),
            output: Vec::new(),
            renamings: Vec::new(),
            has_listed: false,
            handed: 0,
            ahead: None,
            handed_size: 0,
            verdict: None,
            stop: None,
            first_asked_to_yield: None,
        };
        Self { coroutine: None, machine, ended, watch }
    }

    pub fn host(&self) -> &Host {
        &self.machine.shared.program.host
    }

    /// Runs the task to its end on this thread.
    pub fn finish(&mut self, mut task: Task<'_>, mut arguments: Option<&mut dyn Arguments>) -> Reply {
        loop {
            match self.resume(task, arguments.as_mut().map(|it| &mut **it as _)) {
                Pause::Over(reply) => return reply,
                Pause::Calls(name, argument) => {
                    task = Task::Reply(self.watch.wait.run_function(&name, argument, self.watch.deadline)?);
                }
            }
        }
    }

    pub fn resume(&mut self, task: Task<'_>, arguments: Option<&mut dyn Arguments>) -> Pause {
        let Self { coroutine, machine, ended, watch } = self;
        let paused = machine.enter(watch).and_then(|entered| {
            let stretch = Stretch { machine, entered, watch, arguments: arguments.map(|it| it as _) };
            stretch.run(coroutine, task, ended)
        });
        let program = &machine.shared.program;
        for line in &watch.output {
            program.host.notify(NoticeKind::Output, &program.name, line);
        }
        watch.output.clear();
        while let Some(renaming) = watch.renamings.pop() {
            program.host.tell_of_renaming(&program.name, &renaming);
        }
        match watch.verdict.take() {
            Some(verdict) => Pause::Over(Ok(Err(verdict))),
            None => paused.unwrap_or_else(|failure| Pause::Over(Err(failure))),
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Some(coroutine) = self.coroutine.take() {
            self.machine.discard(coroutine);
        }
    }
}

/// One period during which a call holds the machine's lock.
struct Stretch<'a> {
    machine: &'a Arc<Machine>,
    entered: Entered<'a>,
    watch: &'a mut Watch,
    arguments: Option<&'a mut dyn Arguments>,
}

impl Stretch<'_> {
    fn run(mut self, waiting: &mut Option<Thread>, task: Task<'_>, ended: &mut Vec<u64>) -> Result<Pause, Failure> {
        let coroutine =
            waiting.take().map_or_else(|| self.entered.coroutine(), Ok).map_err(|error| self.broke(error))?;
        let mut yielded = self.resume(&coroutine, task, ended).map_err(|error| self.broke(error))?;
        while self.watch.stop.is_none() && yielded.0 == CALLS {
            match Converter::new(&self.machine.shared.kinds).convert("argument", &yielded.2, None) {
                Ok(argument) => {
                    *waiting = Some(coroutine);
                    return Ok(Pause::Calls(text_of(&yielded.1), argument));
                }
                Err(cause) => {
                    yielded =
                        self.resume(&coroutine, Task::Reply(Err(cause)), ended).map_err(|error| self.broke(error))?;
                }
            }
        }
        let answer = match yielded {
            _ if self.watch.stop.is_some() => return Err(self.broke(mlua::Error::StackError)),
            (RETURNED_ONE, value, _) => self.change_of_one(&value),
            (RETURNED, args, _) => self.changes(args.as_table(), None),
            (ANSWERED, args, answer) => self.changes(args.as_table(), Some(&answer)),
            (RAISED, cause, _) => Err(Rejection::Broken(short(&text_of(&cause)).to_owned())),
            _ => return Err(self.broke(mlua::Error::MemoryError(String::new()))),
        };
        self.entered.put_back(coroutine);
        self.machine.shared.memory.release(&self.machine.lua, self.watch.handed_size);
        Ok(Pause::Over(Ok(answer)))
    }

    fn resume(&mut self, coroutine: &Thread, task: Task<'_>, ended: &mut Vec<u64>) -> mlua::Result<Yielded> {
        let Machine { lua, shared, .. } = &**self.machine;
        if matches!(task, Task::Reply(_)) && self.watch.must_stop() {
            return Err(mlua::Error::StackError);
        }
        let yielded = match task {
            Task::Load(path) => self.run_script(coroutine, path.into_lua(lua)?),
            Task::Call(id) => {
                let ended = (!ended.is_empty()).then(|| lua.create_sequence_from(ended.drain(..))).transpose()?;
                let (place, value) = self.read_ahead()?;
                self.run_script(coroutine, (id + 1, place, value, ended))
            }
            Task::Reply(outcome) => {
                let reply = match outcome.map(|json| shared.kinds.to_luau(lua, &json)) {
                    Ok(Err(mlua::Error::RuntimeError(cause))) => {
                        (Value::Nil, format!("cannot read the result: {cause}").into_lua(lua)?)
                    }
                    Ok(value) => (value?, Value::Nil),
                    Err(message) => (Value::Nil, message.into_lua(lua)?),
                };
                self.run_script(coroutine, reply)
            }
        }?;
        self.watch.check_memory(lua, &shared.memory);
        Ok(yielded)
    }

    fn run_script(&mut self, coroutine: &Thread, values: impl IntoLuaMulti + 'static) -> mlua::Result<Yielded> {
        let current = Current { watch: self.watch, arguments: self.arguments.as_mut().map(|it| &mut **it as _) };
        natives::during(current, || self.machine.resume(coroutine, values))
    }

    /// The parameter to put in `args` before the script asks, if there is one: its place from 1, and its value.
    fn read_ahead(&mut self) -> mlua::Result<(Option<usize>, Value)> {
        let Some((index, json)) = self.arguments.as_mut().and_then(|arguments| arguments.read_ahead()) else {
            return Ok((None, Value::Nil));
        };
        self.watch.handed = 1 << index;
        self.watch.ahead = Some(index);
        Ok((Some(index + 1), self.machine.shared.kinds.to_luau(&self.machine.lua, json)?))
    }

    /// Marks the machine for replacement, because the script did not end in an orderly way, and returns the failure.
    fn broke(&mut self, error: mlua::Error) -> Failure {
        self.machine.spoil();
        self.watch.stop.take().or_else(|| self.machine.abandonment()).unwrap_or_else(|| match error {
            mlua::Error::MemoryError(_) => OUT_OF_MEMORY.to_owned().into(),
            other => format!("broke its machine: {}", short(&other.to_string())).into(),
        })
    }

    /// The changes of a call whose `args` has no field but the one that was read ahead, which now holds `value`.
    fn change_of_one(&mut self, value: &Value) -> Result<Changes, Rejection> {
        let (arguments, index) = self.arguments.as_deref().zip(self.watch.ahead).expect("a field was read ahead");
        let parameters = &arguments.callee().parameters;
        let gone = self.watch.handed & !(1 << index);
        if gone == 0
            && let Some(changes) = changes::of_scalar(arguments, parameters[index], value)
        {
            return Ok(changes);
        }
        let gone = changes::names_in(gone, parameters).map(|name| (name, &Value::Nil));
        let fields = [(parameters[index], value)].into_iter().chain(gone);
        changes::convert(&self.machine.shared.kinds, Some(arguments), fields, None)
    }

    fn changes(&mut self, args: Option<&Table>, answer: Option<&Value>) -> Result<Changes, Rejection> {
        let left = Left { args, answer, handed: self.watch.handed };
        left.changes(&self.machine.shared.kinds, self.arguments.as_mut().map(|it| &mut **it as _))
    }
}

/// The text of a name or a message, truncated to 64 KiB.
pub fn text_of(value: &Value) -> String {
    let bytes = value.as_string().map(mlua::LuaString::as_bytes);
    bytes.map(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(64 << 10)]).into_owned()).unwrap_or_default()
}
