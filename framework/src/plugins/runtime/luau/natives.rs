//! The Rust functions behind the prelude. A script can reach them only through the prelude.
//!
//! Each returns a value, or `nil` and a message for the prelude to raise. An error raised from Rust would hold memory
//! that the machine's limit does not count.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use mlua::chunk::ChunkMode;
use mlua::{BorrowedBytes, BorrowedStr, FromLuaMulti, Lua, Result, Table, Value};
use serde_json::json;

use super::arguments::Arguments;
use super::from_luau::Converter;
use super::machine::Shared;
use super::run::Watch;
use crate::plugins::runtime::log::{FLOODED, LONGEST_LINE};

/// The call that Luau is running on this thread. It has no arguments while a file loads.
pub struct Current<'a> {
    pub watch: &'a mut Watch,
    pub arguments: Option<&'a mut dyn Arguments>,
}

type Outcome = std::result::Result<Value, String>;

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

pub fn table(lua: &Lua, shared: &Arc<Shared>) -> Result<Table> {
    fn add<A: FromLuaMulti + 'static>(
        (lua, shared, table): (&Lua, &Arc<Shared>, &Table),
        name: &str,
        native: fn(&Lua, &Shared, Current<'_>, A) -> Outcome,
    ) -> Result<()> {
        let shared = Arc::clone(shared);
        let function = lua.create_function(move |lua, given: A| {
            Ok(match with_current(|current| native(lua, &shared, current, given)).unwrap_or(Ok(Value::Nil)) {
                Ok(value) => (value, None),
                Err(message) => (Value::Nil, Some(message)),
            })
        });
        table.raw_set(name, function?)
    }

    let (program, table) = (&shared.program, lua.create_table()?);
    let to = (lua, shared, &table);
    add(to, "read", read)?;
    add(to, "parameters", parameters)?;
    add(to, "print", print)?;
    add(to, "encode", encode)?;
    add(to, "call", call)?;
    add(to, "resolve", resolve)?;
    add(to, "load", load)?;
    add(to, "unknown", |_, shared, _, name: BorrowedStr| {
        Err(shared.program.host.options.functions.unknown(short(&name)))
    })?;

    let options = &program.host.options;
    let facts = json!({
        "plugin": program.name,
        "settings": options.settings.get(&program.name).unwrap_or(&json!({})),
        "functions": Vec::from_iter(options.functions.0.keys()),
        "modules": Vec::from_iter(options.luau_modules.iter().map(|(name, _)| format!("@{name}"))),
    });
    table.raw_set("facts", shared.kinds.to_luau(lua, &facts)?)?;
    table.raw_set("null", Value::NULL)?;
    table.raw_set("object", &shared.kinds.object)?;
    Ok(table)
}

/// Truncates text from a script to a length that is enough for a name or a message.
pub fn short(text: &str) -> &str {
    &text[..text.floor_char_boundary(2000)]
}

fn message(error: mlua::Error) -> String {
    match error {
        // This is Luau's own wording, by which the prelude recognises the error.
        mlua::Error::MemoryError(_) => "not enough memory".to_owned(),
        mlua::Error::RuntimeError(text) => text,
        other => other.to_string(),
    }
}

/// Reads a field of `args`. For `call` it returns the call's number.
fn read(lua: &Lua, shared: &Shared, Current { watch, arguments }: Current<'_>, name: BorrowedStr) -> Outcome {
    let arguments = arguments.ok_or("`args` can be read only during its call")?;
    let callee = arguments.callee();
    let found = callee.parameters.iter().enumerate().find(|(_, offered)| **offered == &*name);
    let Some((index, &name)) = found else { return Err(callee.target.lacks(short(&name), &[]).0) };
    if name == "call" {
        return Ok(Value::Number(arguments.call_number() as f64));
    }
    // The script was already given this value and it is gone from `args`, so the script has assigned nil.
    if watch.handed >> index & 1 == 1 {
        return Ok(Value::Nil);
    }
    match arguments.get(name) {
        Ok(Some(json)) => {
            let value = shared.kinds.to_luau(lua, json).map_err(|error| match error {
                mlua::Error::RuntimeError(cause) => format!("cannot read `{name}`: {cause}"),
                other => message(other),
            })?;
            watch.handed |= 1 << index;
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

fn parameters(lua: &Lua, _: &Shared, Current { arguments, .. }: Current<'_>, (): ()) -> Outcome {
    let names = arguments.iter().flat_map(|arguments| &arguments.callee().parameters);
    lua.create_sequence_from(names.copied().filter(|name| *name != "call")).map(Value::Table).map_err(message)
}

fn print(_: &Lua, shared: &Shared, Current { watch, .. }: Current<'_>, text: BorrowedBytes) -> Outcome {
    for line in text.split_inclusive(|&byte| byte == b'\n').flat_map(|line| line.chunks(LONGEST_LINE)) {
        watch.output.extend(watch.printed.add(line));
        if watch.printed.is_flood() {
            watch.stop.get_or_insert_with(|| FLOODED.to_owned().into());
            shared.alarm.wake_by_ref();
            break;
        }
    }
    Ok(Value::Nil)
}

fn encode(lua: &Lua, shared: &Shared, _: Current<'_>, value: Value) -> Outcome {
    let json = Converter::new(&shared.kinds).convert("value", &value, None)?;
    lua.create_string(json.to_string()).map(Value::String).map_err(message)
}

/// Calls a host function from a place where Luau cannot yield, such as a callback of `string.gsub`.
fn call(
    lua: &Lua,
    shared: &Shared,
    Current { watch, .. }: Current<'_>,
    (name, value): (BorrowedStr, Value),
) -> Outcome {
    let argument = Converter::new(&shared.kinds).convert("argument", &value, None)?;
    shared.held_by_host.fetch_add(1, Relaxed);
    let outcome = watch.wait.run_function(&name, argument, watch.deadline);
    shared.held_by_host.fetch_sub(1, Relaxed);
    let outcome = outcome.map_err(|failure| watch.stop.insert(failure).cause.clone());
    shared.kinds.to_luau(lua, &outcome.inspect_err(|_| shared.alarm.wake_by_ref())??).map_err(message)
}

fn resolve(lua: &Lua, shared: &Shared, _: Current<'_>, (from, written): (BorrowedStr, BorrowedStr)) -> Outcome {
    lua.create_string(shared.program.resolve(&from, short(&written))?).map(Value::String).map_err(message)
}

/// Loads a module as a function, with `globals` as its environment.
fn load(lua: &Lua, shared: &Shared, _: Current<'_>, (path, globals): (BorrowedStr, Table)) -> Outcome {
    let bytecode = shared.program.modules.get(&*path).ok_or("there is no such module")?.as_deref()?;
    globals.set_safeenv(true);
    let chunk = lua.load(bytecode).set_name(format!("={path}")).set_mode(ChunkMode::Binary).set_environment(globals);
    chunk.into_function().map(Value::Function).map_err(message)
}
