//! Long lists of bytes, which would take 16 times their size as plain tables.
//!
//! A *lazy list* is a frozen, empty table that stands for the bytes of a buffer. `lazy_lists.luau` hides the difference
//! from a script, and fills the table when the script does something to it that a buffer cannot follow.

use std::io::Read;

use mlua::{Buffer, Lua, Result, Table, Value};

use super::machine::Shared;
use super::natives::{Current, Outcome, message};

pub struct LazyLists {
    /// The buffer of each lazy list. It holds neither, so that one collection frees both.
    pub buffers: Table,
    /// The fields that each list's own metatable begins with.
    pub methods: Table,
}

impl LazyLists {
    /// A script that asks for a lazy list's metatable gets `plain`.
    pub fn new(lua: &Lua, plain: &Table) -> Result<Self> {
        let buffers = lua.create_table()?;
        buffers.set_metatable(Some(lua.create_table_from([("__mode", "kv")])?))?;
        Ok(Self { buffers, methods: lua.create_table_from([("__metatable", plain)])? })
    }

    pub fn make(&self, lua: &Lua, buffer: Buffer) -> Result<Value> {
        // The metatable is what keeps the buffer alive.
        let metatable = lua.create_sequence_from([buffer.clone()])?;
        self.methods.for_each(|name: Value, method: Value| metatable.raw_set(name, method))?;
        let list = lua.create_table()?;
        list.set_metatable(Some(metatable))?;
        list.set_readonly(true);
        self.buffers.raw_set(&list, buffer)?;
        Ok(Value::Table(list))
    }

    pub fn buffer_of(&self, table: &Table) -> Option<Buffer> {
        self.buffers.raw_get(table).ok().flatten()
    }
}

/// Whether `buffer` holds exactly `bytes`. It makes no copy of the whole.
pub fn holds(buffer: Buffer, bytes: &[u8]) -> bool {
    let mut window = [0; 8 << 10];
    let is_as_long = buffer.len() == bytes.len();
    let mut rest = buffer.cursor();
    is_as_long
        && bytes.chunks(window.len()).all(|expected| {
            let found = &mut window[..expected.len()];
            rest.read_exact(found).is_ok() && found == expected
        })
}

/// The native function that makes a lazy list.
pub fn make(lua: &Lua, shared: &Shared, _: Current<'_>, buffer: Buffer, _: Value) -> Outcome {
    shared.kinds.lazy_lists.make(lua, buffer).map_err(message)
}

/// The native function that turns a lazy list into a plain, empty one.
pub fn empty(_: &Lua, shared: &Shared, _: Current<'_>, list: Table, _: Value) -> Outcome {
    list.set_readonly(false);
    list.set_metatable(Some(shared.kinds.list.clone())).map_err(message)?;
    shared.kinds.lazy_lists.buffers.raw_set(list, Value::Nil).map_err(message)?;
    Ok(Value::Nil)
}
