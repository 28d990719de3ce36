//! Converting Luau values to JSON. The conversion runs none of a script's code, and limits size and depth.

use mlua::{Table, Value};
use serde_json::{Map, Number, Value as Json};

use super::to_luau::{BigInteger, DEEPEST, Kinds};
use crate::plugins::runtime::LARGEST_ANSWER;

/// Converts the values of one answer. They share a size limit, since a small table can expand to a huge JSON tree.
pub struct Converter<'a> {
    kinds: &'a Kinds,
    room: usize,
}

/// Why a value has no JSON form, and the path to the offending part, innermost step first.
struct Refusal(String, Vec<String>);

impl<T: Into<String>> From<T> for Refusal {
    fn from(cause: T) -> Self {
        Self(cause.into(), Vec::new())
    }
}

impl Refusal {
    fn within(mut self, step: String) -> Self {
        self.1.push(step);
        self
    }
}

impl<'a> Converter<'a> {
    pub fn new(kinds: &'a Kinds) -> Self {
        Self { kinds, room: LARGEST_ANSWER }
    }

    /// `original` is the JSON that this value replaces. It decides whether a number stays a float, and the order of an
    /// object's keys.
    pub fn convert(&mut self, name: &str, value: &Value, original: Option<&Json>) -> Result<Json, String> {
        self.value(value, original, 0).map_err(|Refusal(cause, steps)| {
            let way = String::from_iter(steps.iter().rev().take(8).flat_map(|step| step.chars().take(40)));
            format!("`{name}{way}` {cause}")
        })
    }

    fn take_room(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.room = self.room.checked_sub(bytes).ok_or("makes the answer larger than 64 MiB")?;
        Ok(())
    }

    fn value(&mut self, value: &Value, original: Option<&Json>, depth: usize) -> Result<Json, Refusal> {
        self.take_room(size_of::<Json>())?;
        match value {
            _ if value.is_nil() || value.is_null() => Ok(Json::Null),
            Value::Boolean(boolean) => Ok(Json::Bool(*boolean)),
            Value::Integer(integer) => number(*integer as f64, original),
            Value::Number(float) => number(*float, original),
            Value::String(_) => self.text(value).map(Json::String),
            Value::Table(_) if depth == DEEPEST => {
                Err(format!("holds itself, or nests more than {DEEPEST} deep").into())
            }
            Value::Table(table) => self.table(table, original, depth + 1),
            _ => match value.as_userdata().and_then(BigInteger::of).and_then(Number::from_i128) {
                Some(integer) => Ok(Json::Number(integer)),
                None => Err(format!("is a {}, which has no JSON form", value.type_name()).into()),
            },
        }
    }

    fn text(&mut self, value: &Value) -> Result<String, Refusal> {
        let text = value.as_string().and_then(|text| text.to_str().ok()).ok_or("is a string that is not UTF-8")?;
        // A control character takes up to six bytes once it is written out.
        self.take_room(
            text.len() + 5 * text.bytes().filter(|byte| *byte < b' ' && !byte.is_ascii_whitespace()).count(),
        )?;
        Ok(text.to_owned())
    }

    fn table(&mut self, table: &Table, original: Option<&Json>, depth: usize) -> Result<Json, Refusal> {
        let (length, mut items, mut fields) = (table.raw_len(), Vec::new(), Vec::new());
        let mut add = |key: Value, value: Value| match key {
            Value::Integer(index) if usize::try_from(index).is_ok_and(|index| (1..=length).contains(&index)) => {
                let original = original.and_then(|list| list.get(index as usize - 1));
                let item = self.value(&value, original, depth).map_err(|it| it.within(format!("[{index}]")))?;
                items.push((index, item));
                Ok(())
            }
            Value::String(_) => {
                let key = self.text(&key)?;
                let field = self.value(&value, original.and_then(|object| object.get(&key)), depth);
                let field = field.map_err(|refusal| refusal.within(format!(".{key:.40}")))?;
                fields.push((key, field));
                Ok(())
            }
            Value::Integer(_) => Err(GAP.into()),
            other => Err(Refusal::from(format!("has a {} as a key", other.type_name()))),
        };
        let mut refusal = None;
        let walked = table.for_each(|key, value| {
            refusal = add(key, value).err();
            if refusal.is_some() { Err(mlua::Error::StackError) } else { Ok(()) }
        });
        walked.map_err(|error| refusal.unwrap_or_else(|| format!("cannot be read: {error}").into()))?;

        match (items.len(), fields.len()) {
            (0, 0) if self.is_object(table, original) => Ok(Json::Object(Map::new())),
            (count, 0) if count == length => {
                items.sort_unstable_by_key(|(index, _)| *index);
                Ok(items.into_iter().map(|(_, item)| item).collect())
            }
            (_, 0) => Err(GAP.into()),
            (0, _) => Ok(Json::Object(in_order(fields, original))),
            _ => Err("has both numbers and strings as keys".into()),
        }
    }

    /// An empty table that a script has made is a list, unless it replaces an object.
    fn is_object(&self, table: &Table, original: Option<&Json>) -> bool {
        match table.metatable() {
            Some(kind) if kind == self.kinds.list || kind == self.kinds.object => kind == self.kinds.object,
            _ => original.is_some_and(Json::is_object),
        }
    }
}

const GAP: &str = "is a list with a gap; use `table.remove`, or `hookpoint.null`";

fn number(float: f64, original: Option<&Json>) -> Result<Json, Refusal> {
    let is_same = |it: &&Json| it.is_f64() && it.as_f64().is_some_and(|before| before.to_bits() == float.to_bits());
    if let Some(same) = original.filter(is_same) {
        return Ok(same.clone());
    }
    let integer = (float.fract() == 0.0).then(|| Number::from_i128(float as i128)).flatten();
    let number = integer.filter(|_| float.abs() <= u64::MAX as f64).or_else(|| Number::from_f64(float));
    number.map(Json::Number).ok_or_else(|| format!("is {float}, which JSON cannot hold").into())
}

/// Builds an object whose keys are in the order of `original`. New keys follow, sorted by name.
fn in_order(fields: Vec<(String, Json)>, original: Option<&Json>) -> Map<String, Json> {
    let mut fields = std::collections::BTreeMap::from_iter(fields);
    let keys = original.and_then(Json::as_object).into_iter().flat_map(Map::keys);
    let mut object = Map::from_iter(keys.filter_map(|key| fields.remove_entry(key)));
    object.extend(fields);
    object
}
