//! Converting JSON to Luau values, while keeping the distinctions that a plain Luau value would lose.

use std::collections::HashMap;

use mlua::{Error, Lua, Result, Table, Value};
use serde_json::Value as Json;

use super::big_integer::BigIntegers;
use super::memory::MOST_MEMORY;
use super::quirks;

/// How deep lists and objects may nest, on the way in and out.
pub const DEEPEST: usize = 128;
/// How many metatables with quirks one conversion remembers, in either direction, for the tables that share them.
pub const MOST_REMEMBERED: usize = 1024;
/// The least memory that Luau needs for one value in a table.
const SIZE_OF_VALUE: usize = 16;

/// The metatables that tell an empty list from an empty object. They have no effect on a script.
pub struct Kinds {
    /// That of a list from the host, if it has no [quirks].
    pub list: Table,
    /// That of an object from the host, if it has no [quirks].
    pub object: Table,
    /// That of an object that a script has made.
    pub new_object: Table,
    pub big_integers: BigIntegers,
}

impl Kinds {
    pub fn new(lua: &Lua) -> Result<Self> {
        let empty = || lua.create_table().inspect(|table| table.set_readonly(true));
        Ok(Self { list: empty()?, object: empty()?, new_object: empty()?, big_integers: BigIntegers::new(lua)? })
    }

    pub fn to_luau(&self, lua: &Lua, json: &Json) -> Result<Value> {
        Conversion { lua, kinds: self, room: MOST_MEMORY, metatables: HashMap::new() }.value(json, 0)
    }
}

struct Conversion<'a> {
    lua: &'a Lua,
    kinds: &'a Kinds,
    /// No ceiling holds during a conversion, so it gives up by itself on a value that cannot fit.
    room: usize,
    /// The metatables made so far, by the text of their quirks.
    metatables: HashMap<Vec<u8>, Table>,
}

impl Conversion<'_> {
    fn take_room(&mut self, bytes: usize) -> Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| Error::MemoryError(String::new()))?;
        Ok(())
    }

    fn value(&mut self, json: &Json, depth: usize) -> Result<Value> {
        let Self { lua, kinds, .. } = *self;
        Ok(match json {
            Json::Null => Value::NULL,
            Json::Bool(boolean) => Value::Boolean(*boolean),
            Json::Number(number) => match number.as_i128() {
                Some(integer) => kinds.big_integers.value(lua, integer)?,
                None => Value::Number(quirks::in_luau(number)),
            },
            Json::String(text) => {
                self.take_room(text.len())?;
                Value::String(lua.create_string(text)?)
            }
            _ if depth == DEEPEST => return Err(Error::runtime(format!("it nests more than {DEEPEST} deep"))),
            Json::Array(items) => {
                self.take_room(items.len() * SIZE_OF_VALUE)?;
                let table = lua.create_table_with_capacity(items.len(), 0)?;
                for (index, item) in (1..).zip(items) {
                    table.raw_seti(index, self.value(item, depth + 1)?)?;
                }
                table.set_metatable(Some(self.metatable(quirks::of_list(items), &kinds.list)?))?;
                Value::Table(table)
            }
            Json::Object(fields) => {
                self.take_room(fields.len() * 2 * SIZE_OF_VALUE)?;
                let table = lua.create_table_with_capacity(0, fields.len())?;
                for (key, value) in fields {
                    table.raw_set(key.as_str(), self.value(value, depth + 1)?)?;
                }
                table.set_metatable(Some(self.metatable(quirks::of_object(fields), &kinds.object)?))?;
                Value::Table(table)
            }
        })
    }

    fn metatable(&mut self, quirks: Option<Vec<u8>>, plain: &Table) -> Result<Table> {
        let Some(quirks) = quirks else { return Ok(plain.clone()) };
        if let Some(shared) = self.metatables.get(&quirks) {
            return Ok(shared.clone());
        }
        let metatable = self.lua.create_sequence_from([self.lua.create_string(&quirks)?])?;
        metatable.set_readonly(true);
        if self.metatables.len() < MOST_REMEMBERED {
            self.metatables.insert(quirks, metatable.clone());
        }
        Ok(metatable)
    }
}
