//! The functions that a module may import, and what one call has exchanged through them.
//!
//! None of them runs the host's code. They only record, so the instance is never locked while the host is busy.

use wasmi::{Caller, Engine, Error, Linker, Memory};

use super::limits::Limits;
use crate::plugins::runtime::LARGEST_ANSWER;
use crate::plugins::runtime::log::{FLOODED, LONGEST_LINE, Printed};

pub const MODULE: &str = "hookpoint";
pub const NAMES: [&str; 7] = ["get", "set", "answer", "fail", "call", "log", "abort"];
/// The index under which `get` gives the reply to the last `call`.
const REPLY: i32 = -1;
const ABSENT: i32 = -1;
const LONGEST_MESSAGE: usize = 64 << 10;

pub struct State {
    pub exchange: Exchange,
    pub memory: Option<Memory>,
    pub limits: Limits,
}

#[derive(Default)]
pub struct Exchange {
    pub parameters: Vec<Parameter>,
    pub reply: Option<Vec<u8>>,
    pub answer: Option<Vec<u8>>,
    pub refusal: Option<String>,
    /// Lines for the host, which gets them once the instance is free.
    pub output: Vec<String>,
    /// Why an import has stopped the module.
    pub pause: Option<Pause>,
    printed: Printed,
    /// How many more bytes the module may hand over with `set` and `answer`.
    room: usize,
}

/// The JSON texts of one parameter.
#[derive(Default)]
pub struct Parameter {
    pub given: Option<Vec<u8>>,
    pub set: Option<Vec<u8>>,
    /// What the module saw of the given value. It is empty if the module replaces the whole of it.
    pub seen: Vec<u8>,
}

pub enum Pause {
    /// The module calls the host function of this name, with this JSON text.
    Calls(String, Vec<u8>),
    /// The cause is worded to follow the extension's name.
    Broken(String),
}

impl Exchange {
    pub fn new(parameters: Vec<Parameter>) -> Self {
        // A value may come back twice: as it was seen, and as it is now.
        let given: usize = parameters.iter().flat_map(|parameter| &parameter.given).map(Vec::len).sum();
        Self { parameters, room: LARGEST_ANSWER + 2 * given, ..Self::default() }
    }

    fn accept(&mut self, bytes: &[u8]) -> Result<Vec<u8>, Pause> {
        self.room = self.room.checked_sub(bytes.len()).ok_or_else(too_large)?;
        Ok(bytes.to_vec())
    }

    fn parameter(&mut self, index: i32) -> Result<&mut Parameter, Pause> {
        let unknown = || Pause::Broken(format!("used parameter {index}, which it does not declare"));
        usize::try_from(index).ok().and_then(|index| self.parameters.get_mut(index)).ok_or_else(unknown)
    }
}

fn too_large() -> Pause {
    Pause::Broken("answered with more than 64 MiB".to_owned())
}

/// The module's memory, with a count of the bytes that an import has touched.
struct Bytes<'a> {
    memory: &'a mut [u8],
    touched: u64,
}

impl Bytes<'_> {
    fn at(&mut self, pointer: u32, length: u32) -> Result<&mut [u8], Pause> {
        self.touched += u64::from(length);
        let outside = || Pause::Broken(format!("gave {length} bytes at {pointer}, which lie outside its memory"));
        self.memory.get_mut(pointer as usize..).and_then(|rest| rest.get_mut(..length as usize)).ok_or_else(outside)
    }

    fn message(&mut self, pointer: u32, length: u32) -> Result<String, Pause> {
        let bytes = self.at(pointer, length)?;
        Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_MESSAGE)]).into_owned())
    }
}

/// Runs an import. Its work costs fuel, so that a loop of imports meets the time limit as any other loop does.
fn import<T>(
    mut caller: Caller<'_, State>,
    work: impl FnOnce(&mut Exchange, &mut Bytes<'_>) -> Result<T, Pause>,
) -> Result<T, Error> {
    let memory = caller.data().memory.expect("no code runs before the memory is known");
    let (memory, State { exchange, .. }) = memory.data_and_store_mut(&mut caller);
    let mut bytes = Bytes { memory, touched: 0 };
    let outcome = work(exchange, &mut bytes).map_err(|pause| {
        exchange.pause = Some(pause);
        Error::i32_exit(0)
    });
    let cost = 100 + bytes.touched / 4;
    caller.set_fuel(caller.get_fuel()?.saturating_sub(cost))?;
    outcome
}

fn get(caller: Caller<'_, State>, index: i32, buffer: u32, capacity: u32) -> Result<i32, Error> {
    import(caller, |exchange, bytes| {
        let text = if index == REPLY { &exchange.reply } else { &exchange.parameter(index)?.given };
        let Some(text) = text else { return Ok(ABSENT) };
        if let Some(room) = bytes.at(buffer, capacity)?.get_mut(..text.len()) {
            room.copy_from_slice(text);
        }
        i32::try_from(text.len()).map_err(|_| Pause::Broken("cannot hold a value of 2 GiB".to_owned()))
    })
}

fn set(caller: Caller<'_, State>, index: i32, new: u32, length: u32, seen: u32, seen_length: u32) -> Result<(), Error> {
    import(caller, |exchange, bytes| {
        let (new, seen) = (exchange.accept(bytes.at(new, length)?)?, exchange.accept(bytes.at(seen, seen_length)?)?);
        let parameter = exchange.parameter(index)?;
        (parameter.set, parameter.seen) = (Some(new), seen);
        Ok(())
    })
}

fn answer(caller: Caller<'_, State>, text: u32, length: u32) -> Result<(), Error> {
    import(caller, |exchange, bytes| exchange.accept(bytes.at(text, length)?).map(|text| exchange.answer = Some(text)))
}

fn fail(caller: Caller<'_, State>, text: u32, length: u32) -> Result<(), Error> {
    import(caller, |exchange, bytes| bytes.message(text, length).map(|text| _ = exchange.refusal.get_or_insert(text)))
}

/// The host resumes the module with the result.
fn call(caller: Caller<'_, State>, name: u32, name_length: u32, text: u32, length: u32) -> Result<i32, Error> {
    import(caller, |_, bytes| match (bytes.message(name, name_length)?, bytes.at(text, length)?) {
        (_, text) if text.len() > LARGEST_ANSWER => Err(too_large()),
        (name, text) => Err(Pause::Calls(name, text.to_vec())),
    })
}

fn log(caller: Caller<'_, State>, text: u32, length: u32) -> Result<(), Error> {
    import(caller, |exchange, bytes| {
        let lines = bytes.at(text, length)?.split_inclusive(|byte| *byte == b'\n');
        for line in lines.flat_map(|line| line.chunks(LONGEST_LINE)) {
            exchange.output.extend(exchange.printed.add(line));
            if exchange.printed.is_flood() {
                return Err(Pause::Broken(FLOODED.to_owned()));
            }
        }
        Ok(())
    })
}

fn abort(caller: Caller<'_, State>, text: u32, length: u32) -> Result<(), Error> {
    import(caller, |_, bytes| Err(Pause::Broken(format!("aborted: {:.2000}", bytes.message(text, length)?))))
}

pub fn linker(engine: &Engine) -> Result<Linker<State>, Error> {
    let mut linker = Linker::new(engine);
    linker.func_wrap(MODULE, "get", get)?.func_wrap(MODULE, "set", set)?.func_wrap(MODULE, "answer", answer)?;
    linker.func_wrap(MODULE, "fail", fail)?.func_wrap(MODULE, "call", call)?;
    linker.func_wrap(MODULE, "log", log)?.func_wrap(MODULE, "abort", abort)?;
    Ok(linker)
}
