//! Integers that a Luau number would round. They stay exact wherever a script moves them.

use mlua::{AnyUserData, Function, Lua, MetaMethod, Result, Table, UserDataFields, Value};

use super::machine::Shared;
use super::natives::{Current, Native, Natives, Outcome, message};

/// Above this, a Luau number does not hold every integer.
pub const EXACT: i128 = 1 << 53;

struct BigInteger(i128);

/// The big integers that exist in a machine. Equal ones are one value, so that they can be keys of a table.
pub struct BigIntegers(Table);

impl BigIntegers {
    pub fn new(lua: &Lua) -> Result<Self> {
        let existing = lua.create_table()?;
        existing.set_metatable(Some(lua.create_table_from([("__mode", "v")])?))?;
        Ok(Self(existing))
    }

    /// Makes a plain number if that is exact.
    pub fn value(&self, lua: &Lua, integer: i128) -> Result<Value> {
        if (-EXACT..=EXACT).contains(&integer) {
            return Ok(Value::Number(integer as i64 as f64));
        }
        let key = lua.create_string(integer.to_le_bytes())?;
        if let Some(existing) = self.0.raw_get(&key)? {
            return Ok(Value::UserData(existing));
        }
        let made = lua.create_any_userdata(BigInteger(integer))?;
        self.0.raw_set(key, &made)?;
        Ok(Value::UserData(made))
    }
}

pub fn of(userdata: &AnyUserData) -> Option<i128> {
    userdata.borrow::<BigInteger>().ok().map(|it| it.0)
}

/// Gives the type its operators. `raising` turns a native function into one that raises its message.
pub fn register(lua: &Lua, natives: &Natives<'_>, raising: &Function) -> Result<()> {
    let operators: [(MetaMethod, Native<Value, Value>); 7] = [
        (MetaMethod::ToString, |lua, _, _, this, _| text(lua, &this)),
        (MetaMethod::Lt, |_, _, _, left, right| Ok(Value::Boolean(integer(&left) < integer(&right)))),
        (MetaMethod::Le, |_, _, _, left, right| Ok(Value::Boolean(integer(&left) <= integer(&right)))),
        (MetaMethod::Add, |lua, shared, _, a, b| reckon(lua, shared, [a, b], i128::checked_add, |a, b| a + b)),
        (MetaMethod::Sub, |lua, shared, _, a, b| reckon(lua, shared, [a, b], i128::checked_sub, |a, b| a - b)),
        (MetaMethod::Mul, |lua, shared, _, a, b| reckon(lua, shared, [a, b], i128::checked_mul, |a, b| a * b)),
        (MetaMethod::Div, |lua, shared, _, a, b| reckon(lua, shared, [a, b], |_, _| None, |a, b| a / b)),
    ];
    let mut functions = Vec::new();
    for (name, operator) in operators {
        functions.push((name, raising.call::<Function>(natives.function(operator)?)?));
    }
    lua.register_userdata_type::<BigInteger>(|registry| {
        for (name, function) in functions {
            registry.add_meta_field(name, function);
        }
    })
}

/// The native function behind `hookpoint.integer`.
pub fn parse(lua: &Lua, shared: &Shared, _: Current<'_>, written: Value, _: Value) -> Outcome {
    let parsed = match &written {
        Value::String(digits) => digits.to_str().ok().and_then(|digits| digits.parse().ok()),
        Value::Number(float) => (float.fract() == 0.0 && float.abs() < i128::MAX as f64).then_some(*float as i128),
        other => integer(other),
    };
    let parsed = parsed.ok_or("`integer` takes a whole number, or its decimal digits in a string")?;
    shared.kinds.big_integers.value(lua, parsed).map_err(message)
}

fn integer(value: &Value) -> Option<i128> {
    value.as_integer().map(i128::from).or_else(|| of(value.as_userdata()?))
}

fn text(lua: &Lua, value: &Value) -> Outcome {
    let integer = integer(value).ok_or("it is no integer")?;
    lua.create_string(integer.to_string()).map(Value::String).map_err(message)
}

/// Does arithmetic exactly if both operands are integers, and otherwise in floating point, as Luau would.
fn reckon(
    lua: &Lua,
    shared: &Shared,
    [left, right]: [Value; 2],
    exactly: fn(i128, i128) -> Option<i128>,
    roughly: fn(f64, f64) -> f64,
) -> Outcome {
    if let Some(exact) = integer(&left).zip(integer(&right)).and_then(|(left, right)| exactly(left, right)) {
        return shared.kinds.big_integers.value(lua, exact).map_err(message);
    }
    let float = |value: &Value| integer(value).map(|integer| integer as f64).or(value.as_number());
    let operands = float(&left).zip(float(&right));
    let (left, right) = operands.ok_or("attempt to perform arithmetic on something that is no number")?;
    Ok(Value::Number(roughly(left, right)))
}
