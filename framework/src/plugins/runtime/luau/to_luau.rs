//! Converting JSON to Luau values, while keeping the distinctions that a plain Luau value would lose.

use std::collections::HashMap;

use mlua::{Error, Lua, Result, Table, Value};
use serde_json::{Number, Value as Json};

use super::big_integer::BigIntegers;
use super::lazy_lists::LazyLists;
use super::memory::MOST_MEMORY;
use super::quirks;
use crate::plugins::base::Places;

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
    pub lazy_lists: LazyLists,
}

impl Kinds {
    pub fn new(lua: &Lua) -> Result<Self> {
        let empty = || lua.create_table().inspect(|table| table.set_readonly(true));
        let list = empty()?;
        Ok(Self {
            lazy_lists: LazyLists::new(lua, &list)?,
            list,
            object: empty()?,
            new_object: empty()?,
            big_integers: BigIntegers::new(lua)?,
        })
    }

    pub fn to_luau(&self, lua: &Lua, json: &Json) -> Result<Value> {
        match json {
            Json::Number(number) => self.number(lua, number),
            _ => Ok(self.with_bytes_to_luau(lua, json, &Places::new())?.0),
        }
    }

    fn number(&self, lua: &Lua, number: &Number) -> Result<Value> {
        match number.as_i128() {
            Some(integer) => self.big_integers.value(lua, integer),
            None => Ok(Value::Number(quirks::in_luau(number))),
        }
    }

    /// Converts JSON whose byte lists are at `places`. Also returns about how much memory the value takes.
    pub fn with_bytes_to_luau(&self, lua: &Lua, json: &Json, places: &Places) -> Result<(Value, usize)> {
        let mut conversion = Conversion { lua, kinds: self, places, room: MOST_MEMORY, metatables: HashMap::new() };
        let value = conversion.value(json, 0)?;
        Ok((value, MOST_MEMORY - conversion.room))
    }
}

struct Conversion<'a> {
    lua: &'a Lua,
    kinds: &'a Kinds,
    places: &'a Places,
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
        let Self { lua, kinds, places, .. } = *self;
        Ok(match json {
            Json::Null => Value::NULL,
            Json::Bool(boolean) => Value::Boolean(*boolean),
            Json::Number(number) => kinds.number(lua, number)?,
            Json::String(text) => {
                self.take_room(text.len())?;
                Value::String(lua.create_string(text)?)
            }
            _ if depth == DEEPEST => return Err(Error::runtime(format!("it nests more than {DEEPEST} deep"))),
            Json::Array(items) => {
                if let Some(bytes) = places.get(&std::ptr::from_ref(json)) {
                    self.take_room(bytes.len())?;
                    return kinds.lazy_lists.make(lua, lua.create_buffer(&**bytes)?);
                }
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
