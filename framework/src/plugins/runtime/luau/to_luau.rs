//! Converting JSON to Luau values, while keeping the distinctions that a plain Luau value would lose.

use mlua::{AnyUserData, Error, Lua, MetaMethod, Result, Table, UserData, UserDataMethods, Value};
use serde_json::Value as Json;

/// How deep lists and objects may nest, on the way in and out.
pub const DEEPEST: usize = 128;
/// Above this, a Luau number does not hold every integer.
const EXACT: i128 = 1 << 53;

/// The metatables that tell an empty list from an empty object. They have no effect on a script.
pub struct Kinds {
    pub list: Table,
    pub object: Table,
}

/// An integer that a Luau number would round. It stays exact wherever a script moves it.
#[derive(Clone, Copy)]
pub struct BigInteger(pub i128);

impl Kinds {
    pub fn new(lua: &Lua) -> Result<Self> {
        let kinds = Self { list: lua.create_table()?, object: lua.create_table()? };
        kinds.list.set_readonly(true);
        kinds.object.set_readonly(true);
        Ok(kinds)
    }

    pub fn to_luau(&self, lua: &Lua, json: &Json) -> Result<Value> {
        self.convert(lua, json, 0)
    }

    fn convert(&self, lua: &Lua, json: &Json, depth: usize) -> Result<Value> {
        Ok(match json {
            Json::Null => Value::NULL,
            Json::Bool(boolean) => Value::Boolean(*boolean),
            Json::Number(number) => match number.as_i128() {
                Some(integer) => BigInteger::or_number(lua, integer)?,
                None => Value::Number(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => Value::String(lua.create_string(text)?),
            _ if depth == DEEPEST => return Err(Error::runtime(format!("it nests more than {DEEPEST} deep"))),
            Json::Array(items) => {
                let table = lua.create_table_with_capacity(items.len(), 0)?;
                (1..)
                    .zip(items)
                    .try_for_each(|(index, item)| table.raw_seti(index, self.convert(lua, item, depth + 1)?))?;
                table.set_metatable(Some(self.list.clone()))?;
                Value::Table(table)
            }
            Json::Object(fields) => {
                let table = lua.create_table_with_capacity(0, fields.len())?;
                fields
                    .iter()
                    .try_for_each(|(key, value)| table.raw_set(key.as_str(), self.convert(lua, value, depth + 1)?))?;
                table.set_metatable(Some(self.object.clone()))?;
                Value::Table(table)
            }
        })
    }
}

impl BigInteger {
    fn or_number(lua: &Lua, integer: i128) -> Result<Value> {
        match (-EXACT..=EXACT).contains(&integer) {
            true => Ok(Value::Number(integer as i64 as f64)),
            false => lua.create_userdata(Self(integer)).map(Value::UserData),
        }
    }

    pub fn of(userdata: &AnyUserData) -> Option<i128> {
        userdata.borrow::<Self>().ok().map(|it| it.0)
    }
}

impl UserData for BigInteger {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(this.0.to_string()));
        methods.add_meta_method(MetaMethod::Eq, |_, this, other: AnyUserData| Ok(Some(this.0) == Self::of(&other)));
        methods.add_meta_method(MetaMethod::Lt, |_, this, other: AnyUserData| Ok(Some(this.0) < Self::of(&other)));
        methods.add_meta_method(MetaMethod::Le, |_, this, other: AnyUserData| Ok(Some(this.0) <= Self::of(&other)));
        methods.add_meta_function(MetaMethod::Add, |lua, pair| reckon(lua, pair, i128::checked_add, |a, b| a + b));
        methods.add_meta_function(MetaMethod::Sub, |lua, pair| reckon(lua, pair, i128::checked_sub, |a, b| a - b));
        methods.add_meta_function(MetaMethod::Mul, |lua, pair| reckon(lua, pair, i128::checked_mul, |a, b| a * b));
        methods.add_meta_function(MetaMethod::Div, |lua, pair| reckon(lua, pair, |_, _| None, |a, b| a / b));
    }
}

/// Does arithmetic exactly if both operands are integers, and otherwise in floating point, as Luau would.
fn reckon(
    lua: &Lua,
    (left, right): (Value, Value),
    exactly: fn(i128, i128) -> Option<i128>,
    roughly: fn(f64, f64) -> f64,
) -> Result<Value> {
    let integer = |value: &Value| value.as_integer().map(i128::from).or_else(|| BigInteger::of(value.as_userdata()?));
    let float = |value: &Value| integer(value).map(|integer| integer as f64).or(value.as_number());
    match integer(&left).zip(integer(&right)).and_then(|(left, right)| exactly(left, right)) {
        Some(integer) => BigInteger::or_number(lua, integer),
        None => match float(&left).zip(float(&right)) {
            Some((left, right)) => Ok(Value::Number(roughly(left, right))),
            None => Err(Error::runtime("attempt to perform arithmetic on something that is no number")),
        },
    }
}
