//! The Rust functions behind the prelude. A script can reach them only through the prelude.
//!
//! Each returns a value, or `nil` and a message for the prelude to raise. An error raised from Rust would hold memory
//! that the machine's limit does not count, and would abort a host that is built with `panic = "abort"`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use mlua::chunk::ChunkMode;
use mlua::{BString, BorrowedBytes, BorrowedStr, FromLua, Function, Lua, LuaString, Result, Table, Value};
use serde_json::json;

use super::arguments::Arguments;
use super::from_luau::Converter;
use super::machine::Shared;
use super::memory::Ceiling;
use super::run::{Watch, text_of};
use super::{big_integer, lazy_lists};
use crate::plugins::base::{ExtensionError, Rejection};
use crate::plugins::runtime::log::{FLOODED, LONGEST_LINE};

pub const STOPPED: &str = "the host has stopped this call";
/// Luau's own wording.
const NO_MEMORY: &str = "not enough memory";

/// The call that Luau is running on this thread. It has no arguments while a file loads.
pub struct Current<'a> {
    pub watch: &'a mut Watch,
    pub arguments: Option<&'a mut dyn Arguments>,
}

pub type Outcome = std::result::Result<Value, String>;

/// An outcome whose message is in the machine already. `mlua` returns an `Err` as `nil` and the message.
type Returned = std::result::Result<Value, LuaString>;

pub trait Calling {
    fn current(&mut self) -> Current<'_>;
}

impl Calling for Current<'_> {
    fn current(&mut self) -> Current<'_> {
        Current { watch: self.watch, arguments: self.arguments.as_mut().map(|it| &mut **it as _) }
    }
}

scoped_tls_hkt::scoped_thread_local!(static mut CURRENT: for<'a> &'a mut (dyn Calling + 'a));

pub fn during<T>(mut current: Current<'_>, run: impl FnOnce() -> T) -> T {
    CURRENT.set(&mut current, run)
}

fn with_current<T>(work: impl FnOnce(Current<'_>) -> T) -> Option<T> {
    CURRENT.is_set().then(|| CURRENT.with(|calling| work(calling.current())))
}

pub fn with_watch<T>(work: impl FnOnce(&mut Watch) -> T) -> Option<T> {
    with_current(|current| work(current.watch))
}

/// A native function. It gets `nil` for a parameter that it has no use for.
pub type Native<A, B> = fn(&Lua, &Shared, Current<'_>, A, B) -> Outcome;

/// Makes the native functions of one machine.
pub struct Natives<'a> {
    pub lua: &'a Lua,
    pub shared: &'a Arc<Shared>,
}

impl Natives<'_> {
    pub fn function<A: FromLua + 'static, B: FromLua + 'static>(&self, native: Native<A, B>) -> Result<Function> {
        let shared = Arc::clone(self.shared);
        // The arguments come as plain values, since `mlua` would raise an error if it could not convert them.
        self.lua.create_function(move |lua, (first, second): (Value, Value)| {
            run_native(lua, &shared, |current| {
                let first = A::from_lua(first, lua).map_err(message)?;
                let second = B::from_lua(second, lua).map_err(message)?;
                native(lua, &shared, current, first, second)
            })
        })
    }

    /// Nearly every call reads an argument, so this takes the name straight from Luau's stack. It must be a string.
    fn read(&self) -> Result<Function> {
        let shared = Arc::clone(self.shared);
        self.lua.create_function(move |lua, name: BString| {
            run_native(lua, &shared, |current| read(lua, &shared, current, &name))
        })
    }

    /// The table that the prelude knows as `native`.
    pub fn table(&self) -> Result<Table> {
        let Self { lua, shared } = self;
        let table = lua.create_table_from([
            ("read", self.read()?),
            ("parameters", self.function(parameters)?),
            ("has_point", self.function(has_point)?),
            ("print", self.function(print)?),
            ("encode", self.function(encode)?),
            ("integer", self.function(big_integer::parse)?),
            ("fail", self.function(fail)?),
            ("is_decided", self.function(is_decided)?),
            ("call", self.function(call)?),
            ("unknown", self.function(unknown)?),
            ("resolve", self.function(resolve)?),
            ("load", self.function(load)?),
            ("lazy_list", self.function(lazy_lists::make)?),
            ("empty", self.function(lazy_lists::empty)?),
        ])?;
        let program = &shared.program;
        let options = &program.host.options;
        let facts = json!({
            "plugin": program.name,
            "settings": options.settings.get(&program.name).unwrap_or(&json!({})),
            "functions": Vec::from_iter(options.functions.0.keys()),
            "modules": Vec::from_iter(options.luau_modules.iter().map(|(name, _)| format!("@{name}"))),
        });
        table.raw_set("facts", shared.kinds.to_luau(lua, &facts)?)?;
        table.raw_set("null", Value::NULL)?;
        table.raw_set("object", &shared.kinds.new_object)?;
        table.raw_set("buffers", &shared.kinds.lazy_lists.buffers)?;
        table.raw_set("lazy_methods", &shared.kinds.lazy_lists.methods)?;
        Ok(table)
    }
}

/// Runs a native function within the call's limits, and returns its outcome.
fn run_native(lua: &Lua, shared: &Shared, native: impl FnOnce(Current<'_>) -> Outcome) -> Result<Returned> {
    let _ceiling = Ceiling::lift(lua);
    let outcome = with_current(|mut current| {
        if current.watch.stop.is_some() {
            return Err(STOPPED.to_owned());
        }
        let outcome = native(current.current());
        if outcome.as_ref().is_err_and(|message| message == NO_MEMORY) {
            current.watch.run_out_of_memory();
        }
        current.watch.check_memory(lua, &shared.memory);
        if current.watch.stop.is_some() {
            shared.alarm.wake_by_ref();
        }
        outcome
    });
    Ok(match outcome.unwrap_or(Ok(Value::Nil)) {
        Ok(value) => Ok(value),
        Err(message) => Err(lua.create_string(message)?),
    })
}

/// Truncates text from a script to a length that is enough for a name or a message.
pub fn short(text: &str) -> &str {
    (0..=text.len().min(2000)).rev().find_map(|length| text.get(..length)).unwrap_or_default()
}

pub fn message(error: mlua::Error) -> String {
    match error {
        mlua::Error::MemoryError(_) => NO_MEMORY.to_owned(),
        mlua::Error::RuntimeError(text) => text,
        other => other.to_string(),
    }
}

/// Reads a field of `args`. For `call` it returns the call's number.
fn read(lua: &Lua, shared: &Shared, Current { watch, arguments }: Current<'_>, name: &[u8]) -> Outcome {
    let arguments = arguments.ok_or("`args` can be read only during its call")?;
    let callee = arguments.callee();
    let found = callee.parameters.iter().enumerate().find(|(_, offered)| offered.as_bytes() == name);
    let Some((index, &name)) = found else {
        return Err(callee.target.lacks(short(&String::from_utf8_lossy(name)), &[]).0);
    };
    if name == "call" {
        return Ok(Value::Number(arguments.call_number() as f64));
    }
    // The script was already given this value and it is gone from `args`, so the script has assigned nil.
    if watch.handed >> index & 1 == 1 {
        return Ok(Value::Nil);
    }
    if !watch.has_listed {
        watch.renamings.extend(callee.first_use_of(name));
    }
    let outcome = arguments.read(name);
    shared.leave_if_abandoned();
    let values = arguments.values();
    match outcome.map(|()| values.get(name)) {
        Ok(Some(json)) => {
            let places = values.byte_lists().places(name, json);
            let (value, size) = shared.kinds.with_bytes_to_luau(lua, json, &places).map_err(|error| match error {
                mlua::Error::RuntimeError(cause) => format!("cannot read `{name}`: {cause}"),
                other => message(other),
            })?;
            if watch.handed == 0 && !value.is_table() {
                arguments.note_first_read(index);
            }
            watch.handed |= 1 << index;
            watch.handed_size += size;
            Ok(value)
        }
        Ok(None) if matches!(name, "result" | "error") => Ok(Value::Nil),
        Ok(None) => Err(format!("`{name}` has no JSON form in this call")),
        Err(fault) => {
            // Record the rejection, so that a guard cannot catch the error and approve a value that it has not seen.
            watch.verdict = Some(fault);
            Err(format!("cannot judge `{name}`"))
        }
    }
}

fn parameters(lua: &Lua, _: &Shared, Current { watch, arguments }: Current<'_>, _: Value, _: Value) -> Outcome {
    watch.has_listed = true;
    let names = arguments.iter().flat_map(|arguments| &arguments.callee().parameters);
    lua.create_sequence_from(names.copied()).map(Value::Table).map_err(message)
}

fn has_point(_: &Lua, shared: &Shared, _: Current<'_>, point: BorrowedStr, _: Value) -> Outcome {
    Ok(Value::Boolean(shared.program.host.has_point(&point)))
}

fn print(_: &Lua, _: &Shared, Current { watch, .. }: Current<'_>, text: BorrowedBytes, _: Value) -> Outcome {
    for line in text.split_inclusive(|&byte| byte == b'\n').flat_map(|line| line.chunks(LONGEST_LINE)) {
        watch.output.extend(watch.printed.add(line));
        if watch.printed.is_flood() {
            watch.stop.get_or_insert_with(|| FLOODED.to_owned().into());
            break;
        }
    }
    Ok(Value::Nil)
}

fn encode(lua: &Lua, shared: &Shared, _: Current<'_>, value: Value, _: Value) -> Outcome {
    let json = Converter::new(&shared.kinds).convert("value", &value, None)?;
    lua.create_string(json.to_string()).map(Value::String).map_err(message)
}

/// Records a refusal, so that it stands whatever becomes of the error that the prelude then raises.
fn fail(_: &Lua, _: &Shared, Current { watch, .. }: Current<'_>, text: Value, _: Value) -> Outcome {
    watch.verdict.get_or_insert_with(|| Rejection::Refused(ExtensionError::new(text_of(&text))));
    Ok(Value::Nil)
}

fn is_decided(_: &Lua, _: &Shared, Current { watch, .. }: Current<'_>, _: Value, _: Value) -> Outcome {
    Ok(Value::Boolean(watch.verdict.is_some()))
}

fn unknown(_: &Lua, shared: &Shared, _: Current<'_>, name: BorrowedStr, _: Value) -> Outcome {
    Err(shared.program.host.options.functions.unknown(short(&name)))
}

/// Calls a host function from a place where Luau cannot yield, such as a callback of `string.gsub`.
fn call(lua: &Lua, shared: &Shared, Current { watch, .. }: Current<'_>, name: BorrowedStr, value: Value) -> Outcome {
    let argument = Converter::new(&shared.kinds).convert("argument", &value, None)?;
    shared.held_by_host.fetch_add(1, Relaxed);
    let outcome = watch.wait.run_function(&name, argument, watch.deadline);
    shared.held_by_host.fetch_sub(1, Relaxed);
    shared.leave_if_abandoned();
    let outcome = outcome.map_err(|failure| watch.stop.insert(failure).cause.clone())?;
    shared.kinds.to_luau(lua, &outcome?).map_err(message)
}

fn resolve(lua: &Lua, shared: &Shared, _: Current<'_>, from: BorrowedStr, written: BorrowedStr) -> Outcome {
    lua.create_string(shared.program.resolve(&from, short(&written))?).map(Value::String).map_err(message)
}

/// Loads a module as a function, with `globals` as its environment.
fn load(lua: &Lua, shared: &Shared, _: Current<'_>, path: BorrowedStr, globals: Table) -> Outcome {
    let bytecode = shared.program.modules.get(&*path).ok_or("there is no such module")?.as_deref()?;
    globals.set_safeenv(true);
    let chunk = lua.load(bytecode).set_name(format!("={path}")).set_mode(ChunkMode::Binary).set_environment(globals);
    chunk.into_function().map(Value::Function).map_err(message)
}
