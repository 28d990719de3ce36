//! Converting Luau values to JSON. The conversion runs none of a script's code, and limits size and depth.

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::rc::Rc;

use mlua::{Table, Value};
use serde_json::{Map, Number, Value as Json};

use super::big_integer;
use super::quirks::{self, Quirks};
use super::to_luau::{DEEPEST, Kinds, MOST_REMEMBERED};
use crate::plugins::runtime::LARGEST_ANSWER;

/// Converts the values of one answer. They share a size limit, since a small table can expand to a huge JSON tree.
pub struct Converter<'a> {
    kinds: &'a Kinds,
    room: usize,
    /// The quirks parsed so far, by the address of their metatable.
    quirks: HashMap<*const c_void, Rc<Quirks>>,
    /// How many more bytes of quirks may be parsed. A script can put any text in a metatable.
    room_for_quirks: usize,
}

/// Where a table came from.
enum Origin {
    Script { is_object: Option<bool> },
    Host { is_object: bool, quirks: Option<Rc<Quirks>> },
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
        Self { kinds, room: LARGEST_ANSWER, quirks: HashMap::new(), room_for_quirks: LARGEST_ANSWER }
    }

    /// `original` is the JSON that this value replaces. Where a script has made the value, that decides whether a
    /// number stays a float, and the order of an object's keys.
    pub fn convert(&mut self, name: &str, value: &Value, original: Option<&Json>) -> Result<Json, String> {
        self.value(value, original, 0).map_err(|Refusal(cause, steps)| {
            let way = String::from_iter(steps.iter().rev().take(8).flat_map(|step| step.chars().take(40)));
            format!("`{name}{way}` {cause}")
        })
    }

    fn take_room(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.room = self.room.checked_sub(bytes).ok_or(TOO_LARGE)?;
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
            _ => match value.as_userdata().and_then(big_integer::of).and_then(Number::from_i128) {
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
        let origin = self.origin(table)?;
        let length = table.raw_len();
        let mut items = Vec::new();
        let mut fields = Vec::new();
        let mut add = |key: Value, value: Value| match key {
            Value::Integer(index) if usize::try_from(index).is_ok_and(|index| (1..=length).contains(&index)) => {
                let place = index as usize - 1;
                let original = match (&origin, float_of(&value)) {
                    (Origin::Host { quirks, .. }, Some(float)) => {
                        quirks.as_ref().and_then(|quirks| quirks.number_in_item(place, float))
                    }
                    _ => original.and_then(|list| list.get(place)),
                };
                let item = self.value(&value, original, depth).map_err(|it| it.within(format!("[{index}]")))?;
                items.push((index, item));
                Ok(())
            }
            Value::String(_) => {
                let key = self.text(&key)?;
                let original = match (&origin, float_of(&value)) {
                    (Origin::Host { quirks, .. }, Some(_)) => {
                        quirks.as_ref().and_then(|quirks| quirks.number_in_field(&key))
                    }
                    _ => original.and_then(|object| object.get(&key)),
                };
                let field = self.value(&value, original, depth);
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
            (0, 0) if origin.is_object(original) => Ok(Json::Object(Map::new())),
            (count, 0) if count == length => {
                items.sort_unstable_by_key(|(index, _)| *index);
                Ok(items.into_iter().map(|(_, item)| item).collect())
            }
            (_, 0) => Err(GAP.into()),
            (0, _) => Ok(Json::Object(origin.in_order(fields, original))),
            _ => Err("has both numbers and strings as keys".into()),
        }
    }

    fn origin(&mut self, table: &Table) -> Result<Origin, Refusal> {
        let Some(metatable) = table.metatable() else { return Ok(Origin::Script { is_object: None }) };
        let Kinds { list, object, new_object, .. } = self.kinds;
        if metatable == *list || metatable == *object {
            return Ok(Origin::Host { is_object: metatable == *object, quirks: None });
        }
        Ok(match self.quirks_in(&metatable)? {
            Some(quirks) => Origin::Host { is_object: quirks.is_object, quirks: Some(quirks) },
            None => Origin::Script { is_object: (metatable == *new_object).then_some(true) },
        })
    }

    fn quirks_in(&mut self, metatable: &Table) -> Result<Option<Rc<Quirks>>, Refusal> {
        if let Some(known) = self.quirks.get(&metatable.to_pointer()) {
            return Ok(Some(Rc::clone(known)));
        }
        let Ok(Value::String(text)) = metatable.raw_get(1) else { return Ok(None) };
        let text = text.as_bytes();
        self.room_for_quirks = self.room_for_quirks.checked_sub(text.len()).ok_or(TOO_LARGE)?;
        let Some(quirks) = Quirks::parse(&text).map(Rc::new) else { return Ok(None) };
        if self.quirks.len() < MOST_REMEMBERED {
            self.quirks.insert(metatable.to_pointer(), Rc::clone(&quirks));
        }
        Ok(Some(quirks))
    }
}

impl Origin {
    /// An empty table that a script has made is a list, unless it replaces an object.
    fn is_object(&self, original: Option<&Json>) -> bool {
        match self {
            Self::Host { is_object, .. } | Self::Script { is_object: Some(is_object) } => *is_object,
            Self::Script { is_object: None } => original.is_some_and(Json::is_object),
        }
    }

    /// Builds an object whose keys are in the order that they had. New keys follow, sorted by name.
    fn in_order(&self, mut fields: Vec<(String, Json)>, original: Option<&Json>) -> Map<String, Json> {
        let mut original = original.and_then(Json::as_object);
        match self {
            Self::Host { quirks: Some(quirks), .. } if !quirks.ranks.is_empty() => {
                let rank = |key: &str| quirks.ranks.get(key).copied().unwrap_or(usize::MAX);
                fields.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
                fields.sort_by_cached_key(|(key, _)| rank(key));
                return Map::from_iter(fields);
            }
            // The table's keys were sorted. If it has moved, `original` is another object, whose order is not its own.
            Self::Host { .. } => original = original.filter(|original| original.keys().is_sorted()),
            Self::Script { .. } => {}
        }
        let mut fields = BTreeMap::from_iter(fields);
        let keys = original.into_iter().flat_map(Map::keys);
        let mut object = Map::from_iter(keys.filter_map(|key| fields.remove_entry(key)));
        object.extend(fields);
        object
    }
}

const GAP: &str = "is a list with a gap; use `table.remove`, or `hookpoint.null`";
const TOO_LARGE: &str = "makes the answer larger than 64 MiB";

fn float_of(value: &Value) -> Option<f64> {
    value.as_number().or_else(|| value.as_integer().map(|integer| integer as f64))
}

fn number(float: f64, original: Option<&Json>) -> Result<Json, Refusal> {
    let was_float = original.and_then(Json::as_number).filter(|number| number.as_i128().is_none());
    let same = was_float.filter(|number| quirks::in_luau(number).to_bits() == float.to_bits());
    let number = same.cloned().or_else(|| quirks::in_json(float));
    number.map(Json::Number).ok_or_else(|| format!("is {float}, which JSON cannot hold").into())
}
